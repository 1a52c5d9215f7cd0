"""A ternary syndrome code: carry bits in 8-bit samples by ±1 steps of little total cost.

Two binary polar layers (Filler, Judas and Fridrich 2011). Of a sample's two steps, the outer one flips
its bit 1 and the inner one does not. So the high layer settles bit 1, and the low layer then settles
bit 0 with inner steps on the samples that are left. A reader needs no costs.
"""

import secrets
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from higan.coding import polar
from higan.work.arrays import Floats, Indices, Mask, Uint8s

_LOW, _HIGH = 0, 1  # the layers, as bit numbers

# In units of likelihood, where an ordinary step costs about 1.
_DEAREST = 1e4  # any allowed step
_DOUBLE_STEP = np.float32(1e10)  # a step of two
_PADDING = 1e25  # a position that has no sample

_SAMPLED = 1 << 14  # costs are judged by about this many samples


def extract(values: Uint8s, bit_count: int, high_bits: int) -> Uint8s:
    """The bits[blocks, bit_count] that values[blocks, length] carry; the first `high_bits` are bit 1's."""
    return np.hstack([_syndrome(values, _HIGH, high_bits), _syndrome(values, _LOW, bit_count - high_bits)])


def embed(
    values: Uint8s, costs: Floats, bits: Uint8s, high_bits: int, polarities: Floats | None = None
) -> Uint8s:
    """Values[blocks, length] near the given ones, from which `extract` gives bits[blocks, count].

    A step up or down has odds of about exp(−λ × cost ± polarity), where λ is whatever makes the bits fit.
    A block may have any length, and each layer holds up to that many bits. Steps are ±1 unless the high
    layer is given more than the unsaturated samples can hold, or the low layer more than is left to it.
    With no high bits they are always ±1.
    """
    saturated = _saturated(values)
    if high_bits == 0:
        changed = _flips(values, _LOW, costs, bits).astype(bool)
        # A random direction: replacing the lowest bit would be easy to detect.
        draws = np.frombuffer(secrets.token_bytes(values.size), np.uint8).reshape(values.shape)
        up = np.where(
            saturated, values == 0, draws < (128 if polarities is None else 128 + 128 * np.tanh(polarities))
        )
        return values + (changed & up) - (changed & ~up)

    lambda_ = _find_lambda(_Sample.of(values, costs, polarities), bits.shape[1] / values.shape[1])
    inner = outer = np.minimum(costs * np.float32(lambda_), _DEAREST)
    if polarities is not None:
        inward = _inward(values, polarities)
        inner, outer = inner - inward, outer + inward
    outer = outer + np.log1p(np.exp(-np.minimum(inner, 30))) + _DOUBLE_STEP * saturated
    high = _flips(values, _HIGH, outer, bits[:, :high_bits])
    # After an outer step bit 0 has flipped too, and flipping it back would make a ±2 change.
    low = _flips(values, _LOW, inner - _DOUBLE_STEP * high, bits[:, high_bits:])
    return _NEAREST.take((high << 1 | low).astype(np.uint16) << 8 | values)


def best_split(values: Uint8s, costs: Floats, bit_count: int, polarities: Floats | None = None) -> int:
    """How many of a block's `bit_count` bits an ideal code would put in the high layer."""
    length = values.shape[1]
    sample = _Sample.of(values, costs, polarities)
    _, outer, _ = sample.chances(_find_lambda(sample, bit_count / length))
    ideal = round(length * _entropy(outer, 1 - outer))
    return min(max(ideal, bit_count - length), bit_count)


def entropy(costs: Floats, polarities: Floats) -> float:
    """The mean bits a sample that an ideal code carries at λ = 1."""
    return _entropy(*_Sample(costs, np.exp(polarities), np.exp(-polarities)).chances(1))


def _syndrome(values: Uint8s, layer: int, count: int) -> Uint8s:
    blocks, length = values.shape
    real, frozen = _positions(length, count)
    padded = np.zeros((len(frozen), blocks), np.uint8)
    padded[real] = values.T >> layer & 1
    return polar.transform(padded.T).T[real[frozen[real]]].T


def _flips(values: Uint8s, layer: int, costs: Floats, bits: Uint8s) -> Uint8s:
    """The cheap flips [blocks, length] after which the layer's syndrome is `bits`."""
    (blocks, length), count = values.shape, bits.shape[1]
    real, frozen = _positions(length, count)
    llrs = np.full((len(frozen), blocks), _PADDING, np.float32)
    llrs[real] = costs.T
    wanted = np.zeros(llrs.shape, np.uint8)
    wanted[real[frozen[real]]] = (bits ^ _syndrome(values, layer, count)).T
    return polar.decode(llrs.T, frozen, wanted[frozen].T).T[real].T


@lru_cache(maxsize=8)
def _positions(length: int, count: int) -> tuple[Indices, Mask]:
    """Where a block's samples stand in a polar block, and the frozen set that holds `count` of those places.

    The other places are zero before the transform and after it (shortening in bit-reversed order).
    """
    reversed_places = np.zeros(1, np.intp)
    while len(reversed_places) < length:
        reversed_places = np.concatenate([2 * reversed_places, 2 * reversed_places + 1])
    is_real = reversed_places < length
    order = polar.reliability_order(len(is_real))
    if 2 * count > length:
        # A place counts as having each bit that would lead to padding. Its check has lost half of its
        # samples, and a full layer with such short checks is forced into ±2 changes.
        places = np.arange(len(order))
        raised = places.copy()
        for bit in range(len(order).bit_length() - 1):
            raised[~is_real[places | 1 << bit]] |= 1 << bit
        order = np.argsort(np.argsort(order)[raised], kind="stable")
    frozen = np.zeros(len(order), bool)
    frozen[order] = np.cumsum(is_real[order]) <= count
    return np.flatnonzero(is_real), frozen


def _nearest_values() -> Uint8s:
    """At 256 × flips + value: the nearest level whose two low bits are the value's, xor `flips`."""
    values, flips = np.arange(256), np.arange(4)[:, None]
    levels = values + ((values ^ flips) - values + 1) % 4 - 1
    return (levels + 4 * (levels < 0) - 4 * (levels > 255)).astype(np.uint8).ravel()


_NEAREST = _nearest_values()


def _saturated(values: Uint8s) -> Mask:
    """The samples that have no outer step."""
    return (values == 0) | (values == 255)


def _inward(values: Uint8s, polarities: Floats) -> Floats:
    """The polarity towards the inner step, which is up from an even value."""
    return np.where(values & 1, -polarities, polarities)


@dataclass(frozen=True)
class _Sample:
    """Enough of the samples to tell how much all of them would carry."""

    costs: Floats
    inner_odds: Floats  # of each step, were it free
    outer_odds: Floats

    @staticmethod
    def of(values: Uint8s, costs: Floats, polarities: Floats | None) -> "_Sample":
        part = np.s_[:, :: min(values.size // _SAMPLED, values.shape[1] // 64) | 1]
        values, costs = values[part].ravel(), costs[part].ravel()
        odds = (
            np.ones_like(costs) if polarities is None else np.exp(_inward(values, polarities[part].ravel()))
        )
        return _Sample(costs, odds, np.where(_saturated(values), 0, 1 / odds))

    def chances(self, lambda_: float) -> tuple[Floats, Floats, Floats]:
        """Each sample's chance of its inner step, its outer step and no step."""
        odds = np.exp(-np.minimum(self.costs * np.float32(lambda_), 30))
        inner, outer = odds * self.inner_odds, odds * self.outer_odds
        still = 1 / (1 + inner + outer)
        return inner * still, outer * still, still


def _find_lambda(sample: _Sample, rate: float) -> float:
    """The λ at which the steps carry `rate` bits a sample."""
    low, high = -25.0, 25.0
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (middle, high) if _entropy(*sample.chances(2**middle)) > rate else (low, middle)
    return 2**low


def _entropy(*chances: Floats) -> float:
    """Mean bits a sample."""
    return -sum(float(np.mean(chance * np.log2(np.maximum(chance, 1e-20)))) for chance in chances)
