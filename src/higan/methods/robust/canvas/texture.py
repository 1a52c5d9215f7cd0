"""How much grain each cell of a picture would hide."""

import math
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from higan.methods.robust.grid import Grid
from higan.methods.robust.luma import size_of
from higan.work.arrays import Floats, Mask, Uint8s

CELL = 2  # blocks along a cell's side
_PATCH = 5  # samples along a patch's side; a block has two patches a side
_SOFTENED_GAIN = 2.3  # what softening takes from most detail
_QUIETEST = 12  # of the 36 patches in and around a cell
_FLATTEST = 3
_NEUTRAL = np.array([0, 128, 128])[:, None, None]
_SKIN_DISCOUNTS = (6, 16), (0.2, 1)  # against a patch's own texture


class Survey:
    """A picture in patches, over a whole grid. Each measure is in levels, and 0 outside the picture."""

    def __init__(self, luma: Uint8s, grid: Grid) -> None:
        self._side = 2 * grid.columns
        (left, right), (top, bottom), (width, height) = grid.across, grid.down, grid.size
        scale = _PATCH * self._side / np.array([right - left, bottom - top] * 2)
        box = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
        x0, y0, x1, y1 = (math.floor(edge) for edge in np.subtract(box, [left, top] * 2) * scale + 0.5)
        image = Image.fromarray(luma).resize(
            (max(1, x1 - x0), max(1, y1 - y0)), Image.Resampling.BOX, box, 1.5
        )
        self._corner = y0 // _PATCH, x0 // _PATCH
        self._samples = np.pad(np.asarray(image, np.float32), [(y0 % _PATCH, 0), (x0 % _PATCH, 0)], "edge")

    def texture(self) -> Floats:
        """The deviation of steps between samples, in the calmest direction and the calmest patches.

        A slope, a straight edge and a lone detail hide no grain in the sky or the cheek beside them.
        """
        return self._calmest(self._variances, _QUIETEST)

    def texture_sparing_skin(self, pixels: Uint8s) -> Floats:
        """Less where `pixels`, the whole picture, may be skin: the eye takes grain there for blemishes.

        Stone and wood have the same colours, but are rougher.
        """
        colours = Image.fromarray(pixels).resize(size_of(self._variances), Image.Resampling.BOX)
        discounts = np.interp(np.sqrt(self._variances.clip(0)), *_SKIN_DISCOUNTS).astype(np.float32)
        return self._calmest(self._variances * np.where(_like_skin(colours), discounts**2, 1), _QUIETEST)

    @cached_property
    def _variances(self) -> Floats:
        """Of the steps, by patch."""
        padded = np.pad(self._samples, 2, "edge")
        rows = padded[:-2] + padded[1:-1] + padded[2:]
        softened = (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) * (_SOFTENED_GAIN / 9)
        # A sensor's noise is finer than the grain and hides little of it. Softening tells it from detail.
        return np.minimum(_roughness(padded[1:-1, 1:-1]), _roughness(softened))

    def contrast(self) -> Floats:
        """The deviation of the samples themselves, in the flattest squares of three patches a side."""
        centred = self._samples - self._samples.mean()
        patches = (np.pad(_by_patch(each), 1, "edge") for each in (centred, centred**2))
        mean, square = (sliding_window_view(each, (3, 3)).mean(axis=(2, 3)) for each in patches)
        return self._calmest(square - mean**2, _FLATTEST)

    def _calmest(self, variances: Floats, count: int) -> Floats:
        patches = np.full((self._side, self._side), np.nan, np.float32)  # unseen patches sort last
        seen = patches[self._corner[0] :, self._corner[1] :][: len(variances), : variances.shape[1]]
        seen[:] = np.sqrt(variances.clip(0))[: len(seen), : seen.shape[1]]
        side = 2 * CELL  # a cell's grain reaches one patch further
        windows = sliding_window_view(np.pad(patches, 1, "edge"), (side + 2, side + 2))[::side, ::side]
        return np.nan_to_num(np.sort(windows.reshape(*windows.shape[:2], -1))[..., :count].mean(axis=2))


def by_block(by_cell: np.ndarray) -> np.ndarray:
    return by_cell.repeat(CELL, axis=0).repeat(CELL, axis=1)


def _like_skin(colours: Image.Image) -> Mask:
    """Skin of any shade lies near one hue."""
    luma, blue, red = np.asarray(colours.convert("YCbCr"), np.float32).transpose(2, 0, 1) - _NEUTRAL
    return (luma > 40) & (red > 7) & (red < 45) & (-blue > 0.25 * red) & (-blue < 1.2 * red)


def _by_patch(samples: Floats) -> Floats:
    return np.asarray(Image.fromarray(samples).reduce(_PATCH))


def _roughness(padded: Floats) -> Floats:
    """For each patch, the least variance of the steps across a sample, in any of four directions."""
    height, width = len(padded) - 2, padded.shape[1] - 2
    variances = []
    for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
        ahead, behind = (padded[1 + way * down :, 1 + way * across :][:height, :width] for way in (1, -1))
        steps = ahead - behind
        variances.append(_by_patch(steps**2) - _by_patch(steps) ** 2)
    return np.min(variances, axis=0)
