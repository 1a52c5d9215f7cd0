"""An irregular repeat-accumulate code (Jin, Khandekar and McEliece 2000) of any length.

In long blocks at rates near a half it corrects more than a polar code does, but it needs true LLRs.
"""

from collections.abc import Callable

import numpy as np

from higan.work.arrays import Floats, Indices, Uint8s

_LAYERS = 3  # runs of checks. A message bit joins one check in each, and every third bit joins four
_ROUNDS, _PATIENCE = 150, 15
_SUREST = np.float32(1 - 1e-7)
MIN_PARITY_BITS = 64


class Code:
    """The message, then a running parity: check `c` ties message bits to parity bits `c − 1` and `c`."""

    def __init__(self, message_bits: int, length: int, shuffled: Callable[[int], Indices]) -> None:
        """`shuffled(n)` is a fixed permutation of 0…n−1. The length must leave `MIN_PARITY_BITS`."""
        self._message_bits, self._length = message_bits, length
        bit, parity = np.arange(message_bits), np.arange(message_bits, length)
        edges = bit.repeat(np.where(bit % 3, 1, 4))
        order, slots = shuffled(_LAYERS * edges.size), -(-edges.size // (parity.size // _LAYERS))
        layers = []
        for layer, checks in enumerate(np.array_split(parity, _LAYERS)):
            joined = np.full((slots, checks.size), length)  # bit number `length` is a 0 that fills the gaps
            joined.ravel()[: edges.size] = edges[order[order % _LAYERS == layer] // _LAYERS]
            layers.append(joined)
        self._members = np.vstack([np.hstack(layers), np.r_[length, parity[:-1]], parity])  # [slot, check]

    def encode(self, message: Uint8s) -> Uint8s:
        sums = self._sums(np.pad(message, (0, self._length + 1 - message.size)))
        return np.concatenate([message, np.bitwise_xor.accumulate(sums)])

    def decode(self, llrs: Floats) -> Uint8s:
        """The likely message, by belief propagation. Too much noise gives a wrong one."""
        heard = np.append(llrs / 2, 1e3).astype(np.float32)  # halves suit tanh
        beliefs, advice, unmet = heard, np.zeros(self._members.shape, np.float32), []
        for _ in range(_ROUNDS):
            unmet.append(np.count_nonzero(self._sums(beliefs < 0)))
            if unmet[-1] == 0 or np.argmin(unmet) < len(unmet) - _PATIENCE:
                break
            told = np.tanh(beliefs[self._members] - advice)
            told += np.copysign(np.float32(1e-6), told)  # so that it divides
            advice = np.arctanh((told.prod(axis=0) / told).clip(-_SUREST, _SUREST))
            beliefs = heard + np.bincount(self._members.ravel(), advice.ravel(), heard.size).astype(
                np.float32
            )
        return (beliefs[: self._message_bits] < 0).astype(np.uint8)

    def _sums(self, bits: np.ndarray) -> np.ndarray:
        return np.bitwise_xor.reduce(bits[self._members])
