"""How the coefficients are shared between the salt, the header and the body."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from higan.envelope.keys import PUBLIC
from higan.methods.stealth.jpeg.turns import landmarks
from higan.work.arrays import Indices

MIN_BLOCKS = 64

_FIELD_MODES = np.array([8 * v + u for v in range(4) for u in range(4)][1:])  # few tables wipe these out


class Sites(NamedTuple):
    """Parts of the upright coefficients, listed mode by mode, after `swap`."""

    reserved: Indices  # before it: the salt's places, the header's and the landmarks'
    body: slice
    salt: slice
    header: slice

    @staticmethod
    def of(rows: int, columns: int) -> "Sites":
        count = rows * columns
        pool, length = len(_FIELD_MODES) * count, min(max(count, 384), 1 << 14)
        runs = PUBLIC.order("stealth-jpeg/field runs", 2 * length)
        offsets = PUBLIC.stream("stealth-jpeg/field turns", 8 * length).view("<u4").astype(np.intp)
        modes, places = np.divmod(runs * pool // (2 * length) + offsets % (pool // (2 * length)), count)
        reserved = np.concatenate([_FIELD_MODES[modes] * count + places, landmarks(rows, columns)])
        end = 64 * count - len(reserved)
        return Sites(reserved, np.s_[:end], np.s_[end : end + length], np.s_[end + length : end + 2 * length])

    def swap(self, values: NDArray[Any]) -> NDArray[Any]:
        """The reserved places trade with the last ones, in place, which spares a copy of the body."""
        last = np.s_[self.body.stop :]
        values[self.reserved], values[last] = values[last].copy(), values[self.reserved]
        return values
