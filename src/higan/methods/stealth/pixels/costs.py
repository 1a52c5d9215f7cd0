"""Which changes are hard to notice. Only the writer asks, so none of this is part of the format."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from higan.models import Model
from higan.models.tiles import run_tiled
from higan.work import in_parallel
from higan.work.arrays import Floats, Mask, Uint8s

_STRIP_PIXELS = 1 << 19
_LEAST_TEXTURE = 1 / 256  # keeps the cost of a flat area finite
FLAT_COST = 0.5 / _LEAST_TEXTURE  # above it, most of the neighbourhood has no texture at all
_TILE_SIDE = 256  # small enough for the network's planes to stay in the cache


def corrections(pixels: Uint8s, model: Model) -> tuple[Floats, Floats]:
    """A network's factors on HILL's costs, and its polarities: half the log odds of up against down."""
    graph, two_floats = model.graphs["costs"], (np.float32, 2)
    answer = run_tiled("Weighing changes", graph, model.multiple, _TILE_SIDE, two_floats, cover=pixels)
    return answer[..., 0], answer[..., 1]


def hill_costs(pixels: Uint8s) -> Floats:
    """The cost [height, width] of moving each pixel by one level: positive, and at most a few hundred.

    HILL (Li et al. 2014) on the mean of pixels[height, width, channels].
    """

    def hill(strip: Uint8s) -> Floats:
        residual = _high_pass(np.einsum("yxc->yx", strip, dtype=np.float32) / strip.shape[2])
        return _box_sum(1 / (_box_sum(np.abs(residual), 3) / 3**2 + _LEAST_TEXTURE), 15) / 15**2

    return _by_strips("Finding texture", hill, pixels, 9, np.float32)


def followers(pixels: Uint8s) -> Mask:
    """The channels [height, width, 3] that should take green's steps.

    One that follows gets noisier itself; one that stays gets a noisier difference from green. The smoother
    of the two is spared. That is mostly the difference, but not for the faint blue of a yellow petal.
    """

    def follows(strip: Uint8s) -> Mask:
        residuals = [_high_pass(strip[..., channel].astype(np.int16)) for channel in range(3)]
        rougher = (np.abs(residual) - np.abs(residual - residuals[1]) for residual in residuals)
        return np.stack([_box_sum(excess, 3) >= 0 for excess in rougher], axis=-1)

    return _by_strips("Comparing channels", follows, pixels, 2, (np.bool_, 3))


def _by_strips(
    label: str, rule: Callable[[Uint8s], NDArray[Any]], pixels: Uint8s, reach: int, pixel: DTypeLike
) -> NDArray[Any]:
    """Apply a rule that trims `reach` pixels from each side of what it is given."""
    height, width, _ = pixels.shape
    rows, row_at = max(64, _STRIP_PIXELS // width), np.pad(np.arange(height), reach, "symmetric")
    result = np.empty((height, width), pixel)

    def fill(top: int) -> None:
        strip = pixels[row_at[top : top + rows + 2 * reach]]
        result[top : top + rows] = rule(np.pad(strip, ((0, 0), (reach, reach), (0, 0)), "symmetric"))

    in_parallel(label, fill, range(0, height, rows))
    return result


def _high_pass(plane: NDArray[Any]) -> NDArray[Any]:
    return np.diff(np.diff(plane, 2, axis=0), 2, axis=1)  # the 3×3 Ker-Böhme filter


def _box_sum(plane: NDArray[Any], size: int) -> NDArray[Any]:
    # Shifted sums: a running sum would lose the cheap costs among the dear ones in float32.
    for _ in range(2):
        total = plane[size - 1 :].copy(order="K")
        for shift in range(size - 1):
            total += plane[shift : shift + len(total)]
        plane = total.T
    return plane
