"""Polar codes (Arikan 2009), many blocks at once. A block's length `n` is a power of two."""

from functools import cache
from math import isqrt

import numpy as np

from higan.work.arrays import Floats, Indices, Mask, Uint8s


def transform(bits: Uint8s | Mask) -> Uint8s:
    """The butterfly over bits[blocks, n]: (a, b) → (T(a) xor T(b), T(b)). It is its own inverse."""
    blocks, n = bits.shape
    columns = np.array(bits.T, np.uint8, order="C")
    for level in range(n.bit_length() - 1):
        pairs = columns.reshape(n >> level + 1, 2, blocks << level)
        pairs[:, 0] ^= pairs[:, 1]
    return columns.T


@cache
def reliability_order(n: int) -> Indices:
    """The positions 0…n−1, least reliable first (read-only). Freeze a prefix.

    Bit j of a position weighs ⌊2^(32 + j/4)⌋ (He et al. 2017); ties go to the lower position.
    """
    weights = np.zeros(1, np.int64)
    for bit in range(n.bit_length() - 1):
        weights = np.concatenate([weights, weights + isqrt(isqrt(1 << 128 + bit))])
    order = np.argsort(weights, kind="stable")
    order.flags.writeable = False
    return order


def decode(llrs: Floats, frozen_mask: Mask, frozen_bits: Uint8s | None = None) -> Uint8s:
    """Likely codewords x[blocks, n] with `transform(x)[:, frozen_mask] == frozen_bits` (default: zeros).

    llrs[blocks, n] are finite, and positive where 0 is likelier. Their scale does not matter.
    """
    # Blocks run along the last axis, so that both halves of every node are contiguous.
    columns = np.array(llrs.T, np.float32, order="C")
    coset = np.zeros(llrs.shape, np.uint8)
    if frozen_bits is not None:
        coset[:, frozen_mask] = frozen_bits
        coset = transform(coset)
        columns = _flipped(columns, coset.T)
    codewords = np.zeros(columns.shape, np.uint8)
    _cancel(columns, frozen_mask.astype(np.uint8).tobytes(), codewords)
    return codewords.T ^ coset


def _cancel(llrs: Floats, frozen: bytes, out: Uint8s) -> None:
    """Min-sum successive cancellation of one node, frozen to zeros, into the zeroed out[n, blocks]."""
    n, half = len(frozen), len(frozen) // 2
    frozen_count = frozen.count(1)
    if frozen_count == n:
        return
    if frozen_count == 0:
        out[:] = llrs < 0
    elif frozen_count == n - 1 and not frozen[-1]:  # repetition
        out[:] = llrs.sum(axis=0) < 0
    elif frozen_count == 1 and frozen[0]:  # a single parity check, which the weakest bit mends
        out[:] = llrs < 0
        out[np.abs(llrs).argmin(axis=0), np.arange(out.shape[1])] ^= np.bitwise_xor.reduce(out)
    elif n >= 64 and out.shape[1] == 1 and not transform((llrs < 0).T)[0, np.frombuffer(frozen, bool)].any():
        out[:] = llrs < 0  # already a codeword, as most nodes of a lightly damaged block are
    else:
        first, second = llrs[:half], llrs[half:]
        if 0 in frozen[:half]:
            # The smaller magnitude under the product of the signs.
            either = np.maximum(np.minimum(first, second), -np.maximum(first, second))
            _cancel(either, frozen[:half], out[:half])
            first = _flipped(first, out[:half])
        _cancel(first + second, frozen[half:], out[half:])
        out[:half] ^= out[half:]


def _flipped(llrs: Floats, bits: Uint8s) -> Floats:
    """The llrs, negated where the bit is 1."""
    return (llrs.view(np.uint32) ^ np.left_shift(bits, 31, dtype=np.uint32)).view(np.float32)
