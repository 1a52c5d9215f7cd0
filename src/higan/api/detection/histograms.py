"""Histograms of a JPEG's coefficients, by frequency and by how busy their surroundings are."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from higan.pictures import dct
from higan.pictures.jpeg import Component
from higan.work import in_parallel
from higan.work.arrays import Floats

MAX_VALUE = 5  # coefficients are clipped to ± this
LEVELS = 8  # of activity: the neighbours average under 2^(level − 6) steps, or any more in the last
MIN_BLOCKS = 12  # a side of luma; chroma may have a quarter of them
MAX_BLOCKS = 200_000  # of a larger component, an even sample of bands
BAND_ROWS = 32  # of blocks
CALIBRATION_SHIFTS = (2, 4)  # pixels

Counts = NDArray[np.intp]  # [63 AC frequencies, even and odd rows, activity, value + `MAX_VALUE`]

_DOWN, _ACROSS = np.divmod(np.arange(1, 64), 8)
_NEARNESS = np.exp(-((_DOWN[:, None] - _DOWN) ** 2 + (_ACROSS[:, None] - _ACROSS) ** 2) / 4) - np.eye(63)


def histograms(component: Component) -> Counts:
    return _over_bands(component, _count)


def calibrated_histograms(component: Component) -> Counts:
    """Of the decoded picture on other grids, which estimate the cover's (Fridrich, Goljan and Hogea 2002)."""
    return _over_bands(component, _count_off_grid)


def _over_bands(component: Component, count: Callable[[Floats, Floats], Counts]) -> Counts:
    rows, columns = component.modes.shape[2:]
    bands = -(-min(rows, MAX_BLOCKS // columns + 1) // BAND_ROWS)
    height = min(BAND_ROWS, rows // bands) + 2  # the outer blocks serve only as neighbours
    steps = component.table.clip(1).astype(np.float32)[:, None, None]

    def count_band(top: int) -> Counts:
        band = component.modes[:, :, top : top + height].astype(np.float32, order="C")
        return count(band.reshape(64, -1, columns), steps)

    tops = np.linspace(0, max(rows - height, 0), bands).astype(int).tolist()
    return np.sum(in_parallel("Counting", count_band, tops), axis=0)


def _count(band: Floats, steps: Floats) -> Counts:
    sizes = np.abs(band[1:]) * steps[1:]
    usual = sizes.mean((1, 2)) + 1e-3
    weights = _NEARNESS * (usual / (_NEARNESS @ usual))[:, None]
    in_block = np.tensordot(weights.astype(np.float32), sizes, 1)[:, 1:-1, 1:-1]
    around = sizes[:, :-2, 1:-1] + sizes[:, 2:, 1:-1] + sizes[:, 1:-1, :-2] + sizes[:, 1:-1, 2:]
    activity = (0.75 * in_block + 0.25 * around / 4) / steps[1:]
    levels = (np.frexp(activity + np.float32(2**-7))[1] + 6).clip(max=LEVELS - 1)
    values = band[1:, 1:-1, 1:-1].clip(-MAX_VALUE, MAX_VALUE).astype(np.int32) + MAX_VALUE
    frequencies, rows, _ = np.ogrid[:63, : values.shape[1], :1]
    shape = 63, 2, LEVELS, 2 * MAX_VALUE + 1
    cells = ((frequencies * 2 + rows % 2) * LEVELS + levels) * shape[3] + values
    return np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)


def _count_off_grid(band: Floats, steps: Floats) -> Counts:
    _, rows, columns = band.shape
    levels = dct.to_levels(band * steps)

    def shifted(by: int) -> Counts:
        blocks = dct.by_mode(levels[by : by - 8, by : by - 8]).reshape(64, rows - 1, columns - 1)
        return _count(np.rint(np.tensordot(dct.BLOCK_BASIS, blocks, 1) / steps), steps)

    return np.sum([shifted(by) for by in CALIBRATION_SHIFTS], axis=0)
