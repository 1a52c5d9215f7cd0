"""Soft-decision error correction: one polar block, shortened to any length."""

import math
from functools import lru_cache

import numpy as np

from higan.coding import polar
from higan.work.arrays import Floats, Mask, Uint8s

_CERTAIN = 1e9  # a belief far above any sum of real ones
_UNIT, _CEILING = 1 << 12, 1 << 30  # fixed-point reliabilities; the product of two fits in 64 bits


def protect(message: bytes, length: int, offset: int = _UNIT // 8) -> Uint8s:
    """A codeword of `length` bits, which must be at least the message's.

    The code is built for a channel a little better than its rate needs, by `offset`. At rates under a
    tenth, 0 corrects far more.
    """
    frozen = _frozen(length, 8 * len(message), offset)
    word = np.zeros(frozen.size, np.uint8)
    word[~frozen] = np.unpackbits(np.frombuffer(message, np.uint8))
    return polar.transform(word[None])[0, :length]


def recover(llrs: Floats, message_bytes: int, offset: int = _UNIT // 8) -> bytes:
    """The likely message, from a belief near ±1 for each bit: positive for 0, and 0 if unknown.

    Too much noise gives a wrong message, so the message must carry its own check.
    """
    frozen = _frozen(llrs.size, 8 * message_bytes, offset)
    block = np.full(frozen.size, _CERTAIN, np.float32)
    block[: llrs.size] = llrs
    word = polar.transform(polar.decode(block[None], frozen))[0]
    return np.packbits(word[~frozen]).tobytes()


def information(llrs: Floats, bits: Uint8s) -> float:
    """How many bits the llrs tell about the bits that were sent, all told. `recover` gets about 80% of it."""
    agreements = llrs * (1 - 2 * bits.astype(np.float32)) / (np.abs(llrs).max(initial=0) + 1e-9)
    losses = [np.log1p(np.exp(-scale * agreements)).sum() for scale in (0.5, 1, 2, 3, 4.5, 7, 10, 15)]
    return max(0.0, llrs.size - float(min(losses)) / math.log(2))


@lru_cache(maxsize=8)
def _frozen(length: int, message_bits: int, offset: int) -> Mask:
    """All but the most reliable positions, by density evolution in integers.

    `polar.reliability_order` knows neither the rate nor the shortening, and in blocks this long it
    loses a few messages in a hundred to noise that this choice survives.
    """
    levels = (length - 1).bit_length()
    # Freezing the positions past `length` zeroes those bits of the codeword, so they are certain.
    reliability = np.full(1 << levels, _CEILING, np.int64)
    reliability[:length] = offset + 7 * _UNIT * message_bits // (5 * length - 3 * message_bits)
    for level in range(levels):
        halves = reliability.reshape(1 << level, 2, -1)
        first, second = halves[:, 0], halves[:, 1]
        halves[:, 0], halves[:, 1] = (
            first * second // (np.maximum(first, second) + _UNIT),
            np.minimum(first + second, _CEILING),
        )
    frozen = np.ones(reliability.size, np.bool_)
    frozen[np.argsort(reliability[:length], kind="stable")[length - message_bits :]] = False
    return frozen
