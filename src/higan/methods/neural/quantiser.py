"""Near-optimal scalar quantisers for a unit Gaussian, from 1 to 12 bits."""

from functools import cache, cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from higan.work.arrays import Floats

MAX_BITS = 12
REACH, FINE_STEPS = 8, 4096  # the look-up table spans ±8 deviations, in steps of 1/4096


class Quantiser:
    def __init__(self, bits: int) -> None:
        unit, count = NormalDist(), 2**bits
        spread = 1.75 - 0.6 / bits  # tends to √3, the optimum for many levels
        # The lower half alone, where the small probabilities keep their digits.
        edges = [spread * unit.inv_cdf(cell / count) for cell in range(1, count // 2 + 1)]
        shares = np.diff([0, *map(unit.cdf, edges)])
        centroids = -np.diff([0, *map(unit.pdf, edges)]) / shares
        self.edges = np.array([*edges, *(-edge for edge in edges[-2::-1])])
        self.levels: Floats = np.concatenate([centroids, -centroids[::-1]]).astype(np.float32)
        self.error = float(1 - 2 * shares @ centroids**2)  # mean squared

    def indices(self, values: Floats, deviation: float) -> NDArray[np.uint16]:
        fine = values * np.float32(FINE_STEPS / deviation) + np.float32(REACH * FINE_STEPS)
        return self._table.take(fine.astype(np.intp), mode="clip")

    @cached_property
    def _table(self) -> NDArray[np.uint16]:
        """A look-up is many times faster than a search."""
        firsts = np.rint((self.edges + REACH) * FINE_STEPS).astype(int)
        lengths = np.diff(firsts, prepend=0, append=2 * REACH * FINE_STEPS)
        return np.arange(len(self.levels), dtype=np.uint16).repeat(lengths)


quantiser = cache(Quantiser)
