"""Dither modulation (Chen and Wornell 2001): bits as the phase of a coefficient within its step.

One bit is a phase of 0 or a half turn. Two bits are the signs of the phase's cosine and sine.
"""

from dataclasses import dataclass

import numpy as np

from higan.envelope.keys import Keys
from higan.methods.robust.grid import Grid
from higan.work.arrays import Floats, Indices, Mask, Uint8s


@dataclass(frozen=True, eq=False)
class Sites:
    """Coefficients that carry. Their bits run: every site's first, then the second of those that have two."""

    index: Indices  # into the grid's flattened coefficients
    step: Floats
    dither: Floats  # in turns
    double: Mask

    @classmethod
    def at(cls, grid: Grid, index: Indices, keys: Keys, purpose: str, double: Mask | None = None) -> "Sites":
        steps = np.array([plane.step for plane in grid.planes], np.float32)
        dither = (keys.stream(purpose, index.size) / 256).astype(np.float32)
        double = np.zeros(index.size, np.bool_) if double is None else double
        return cls(index, steps[index // grid.blocks], dither, double)

    @property
    def bit_count(self) -> int:
        return self.index.size + int(np.count_nonzero(self.double))

    def phases(self, coefficients: Floats) -> Floats:
        """In radians."""
        return np.float32(2 * np.pi) * (coefficients.ravel()[self.index] / self.step - self.dither)

    def moves(self, coefficients: Floats, bits: Uint8s) -> Floats:
        """The least change to each site that gives it its bits."""
        signs = 1 - 2 * bits.astype(np.float32)
        sines = np.zeros(self.index.size, np.float32)
        sines[self.double] = signs[self.index.size :]
        turns = (np.arctan2(sines, signs[: self.index.size]) - self.phases(coefficients)) / (2 * np.pi)
        return (turns - np.rint(turns)) * self.step

    def llrs(self, coefficients: Floats, trust: Floats) -> Floats:
        """For each bit, positive if 0 is likelier. `trust` weighs each site."""
        phases = self.phases(coefficients)
        evidence = np.concatenate([np.cos(phases), np.sin(phases[self.double])])
        # Saturating suits noise with heavy tails, such as clipping's.
        return np.tanh(1.5 * evidence) * self.by_bit(trust)

    def by_bit(self, values: np.ndarray) -> np.ndarray:
        """A value for each site, repeated for each of its bits."""
        return np.concatenate([values, values[self.double]])

    def __getitem__(self, chosen: Mask | slice) -> "Sites":
        return Sites(self.index[chosen], self.step[chosen], self.dither[chosen], self.double[chosen])


def climb(phasors: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The amounts, near zero, at which Re Σ phasors · exp(i · amounts @ slopes) peaks, by Newton's method."""
    amounts = np.zeros(len(slopes), np.float32)
    weights = np.abs(phasors)
    angles, spread = np.angle(phasors), (slopes * weights) @ slopes.T
    for _ in range(6):
        turned = angles + amounts @ slopes
        # The curvature at the peak, from the coherence so far; the true one is unsafe far from the peak.
        coherence = max(0.1, float(weights @ np.cos(turned)) / max(float(weights.sum()), 1e-9))
        amounts -= np.linalg.lstsq(coherence * spread, slopes @ (weights * np.sin(turned)), rcond=1e-6)[0]
    return amounts
