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
        steps = np.array([plane.step for plane in grid.profile.planes], np.float32)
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

    def llrs(self, coefficients: Floats) -> Floats:
        """For each bit, positive if 0 is likelier."""
        phases = self.phases(coefficients)
        # Saturating suits noise with heavy tails, such as clipping's.
        return np.tanh(1.5 * np.concatenate([np.cos(phases), np.sin(phases[self.double])]))

    def coherence(self, coefficients: Floats) -> float:
        """1 if every site of one bit lies on its lattice, whatever the bit; near 0 for noise."""
        return float(np.cos(2 * self.phases(coefficients)[~self.double]).sum()) / self.index.size
