"""Which changes are hard to notice. Only the writer asks, so none of this is part of the format."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.work import in_parallel
from higan.work.arrays import Floats, Mask, Uint8s

REACH = 11  # how far `step_costs` looks
COST_POWER = 2.5  # costs fall as this power of the texture

_FINEST_GAIN = 6 / 924 / 3  # gives white noise in three channels the size that it has at order 2
_STRIP_PIXELS = 1 << 18
_MIN_TEXTURE = 1 / 256  # keeps the cost of a flat area finite


def fixed_costs(pixels: Uint8s) -> tuple[Floats, Mask]:
    """The cost [height, width] of a step in green, and the channels [height, width, 3] that follow it."""
    costs, follows = np.empty(pixels.shape[:2], np.float32), np.ones(pixels.shape, bool)

    def fill(rows: slice, planes: Uint8s) -> None:
        costs[rows], follows[rows, :, 0], follows[rows, :, 2] = step_costs(planes)

    _by_strips(fill, pixels, REACH)
    return costs, follows


def step_costs(planes: Uint8s) -> tuple[Floats, Mask, Mask]:
    """The costs, and whether red and blue follow green, for planes[3, ..., y, x] less REACH on each side.

    A channel that follows gets noisier itself; one that stays gets a noisier difference from green. The
    smoother of the two is spared. That is mostly the difference, but not for the faint blue of a petal.
    """
    red, green, blue = _high_pass(planes.astype(np.int16), 2)
    texture, follows = _trimmed(_box_sum(np.abs(green), 3), 2), []
    for channel in (red, blue):
        own, difference = _box_sum(np.abs(channel), 3), _box_sum(np.abs(channel - green), 3)
        follow = _box_sum(np.clip(own - difference + (difference >> 2), -1000, 1000), 5) >= 0  # within int16
        texture = np.minimum(texture, np.where(follow, _trimmed(own, 2), _trimmed(difference, 2)))
        follows.append(_trimmed(follow, 7))

    # Resizing and compression empty a photo's highest frequencies, so that is where white noise shows first.
    finest = np.abs(_high_pass(_trimmed(planes, 4).sum(0, dtype=np.float32), 6)) * np.float32(_FINEST_GAIN)
    stillness = _box_sum(np.float32(3**2 / 7**2) / (_box_sum(finest, 3) + np.float32(3**2 / 20)), 7)
    return _spread(texture) * stillness * np.sqrt(stillness), follows[0], follows[1]


def hill_costs(pixels: Uint8s) -> Floats:
    """HILL (Li et al. 2014) on the mean of pixels[height, width, channels]: positive, and at most 256."""
    costs = np.empty(pixels.shape[:2], np.float32)

    def fill(rows: slice, planes: Uint8s) -> None:
        costs[rows] = _spread(_box_sum(np.abs(_high_pass(planes.mean(0, dtype=np.float32), 2)), 3))

    _by_strips(fill, pixels, 9)
    return costs


def _by_strips(fill: Callable[[slice, Uint8s], None], pixels: Uint8s, reach: int) -> None:
    """Call `fill` with some rows, and their planes [channels, y, x] with `reach` more pixels on each side."""
    height, width, _ = pixels.shape
    rows, row_at = max(96, _STRIP_PIXELS // width), np.pad(np.arange(height), reach, "symmetric")

    def strip(top: int) -> None:
        planes = np.ascontiguousarray(pixels[row_at[top : top + rows + 2 * reach]].transpose(2, 0, 1))
        fill(slice(top, top + rows), np.pad(planes, ((0, 0), (0, 0), (reach, reach)), "symmetric"))

    in_parallel("Finding texture", strip, range(0, height, rows))


def _high_pass(planes: NDArray[Any], order: int) -> NDArray[Any]:
    return np.diff(np.diff(planes, order, axis=-2), order, axis=-1)  # order 2 is the Ker-Böhme filter


def _spread(texture: NDArray[Any]) -> Floats:
    """From residuals summed over 3×3, the mean of their reciprocals over 15×15."""
    costs = np.float32(3**2 / 15**2) / (texture + np.float32(3**2 * _MIN_TEXTURE))
    return _box_sum(_box_sum(costs, 3), 5, spacing=3)


def _box_sum(planes: NDArray[Any], taps: int, spacing: int = 1) -> NDArray[Any]:
    # Shifted sums: a running sum would lose the cheap costs among the dear ones in float32.
    for _ in range(2):
        length = planes.shape[-1] - (taps - 1) * spacing
        total = planes[..., :length] + planes[..., spacing : spacing + length]
        for shift in range(2 * spacing, taps * spacing, spacing):
            total += planes[..., shift : shift + length]
        planes = total.swapaxes(-1, -2)
    return planes


def _trimmed(planes: NDArray[Any], margin: int) -> NDArray[Any]:
    return planes[..., margin:-margin, margin:-margin]
