"""Where a change is hard to notice. Only the writer uses costs, so they are no part of the format."""

import numpy as np

from higan.arrays import Bytes, Floats
from higan.models import Model
from higan.tiles import run_tiled
from higan.work import in_parallel

_MARGIN = 9  # the reach of the three filters together
_STRIP_PIXELS = 1 << 19
_LEAST_TEXTURE = 1 / 256  # keeps the cost of a flat area finite
_TILE_SIDE = 256  # small enough for the network's planes to stay in the cache


def learned_costs(pixels: Bytes, model: Model) -> tuple[Floats, Floats]:
    """HILL's costs as a network corrects them, and its leans: half the log odds of up against down."""
    graph, two_floats = model.graphs["costs"], (np.float32, 2)
    answer = run_tiled("Weighing changes", graph, model.multiple, _TILE_SIDE, two_floats, cover=pixels)
    return hill_costs(pixels) * answer[..., 0], answer[..., 1]


def hill_costs(pixels: Bytes) -> Floats:
    """The cost [height, width] of moving each pixel by one level: positive, and at most a few hundred.

    HILL (Li et al. 2014) on the mean of pixels[height, width, channels].
    """
    height, width, _ = pixels.shape
    rows = max(64, _STRIP_PIXELS // width)
    row_at, column_at = (np.pad(np.arange(size), _MARGIN, "symmetric") for size in (height, width))
    costs = np.empty((height, width), np.float32)

    def fill(top: int) -> None:
        strip = pixels[row_at[top : top + rows + 2 * _MARGIN]]
        total = np.einsum("yxc->yx", strip, dtype=np.float32)
        costs[top : top + rows] = _hill(total.take(column_at, axis=1) / strip.shape[2])

    in_parallel("Finding texture", fill, range(0, height, rows))
    return costs


def _hill(plane: Floats) -> Floats:
    residual = np.diff(np.diff(plane, 2, axis=0), 2, axis=1)  # the 3×3 Ker-Böhme filter
    return _box_mean(1 / (_box_mean(np.abs(residual), 3) + _LEAST_TEXTURE), 15)


def _box_mean(plane: Floats, size: int) -> Floats:
    # Shifted sums: a running sum would lose the cheap costs among the dear ones in float32.
    for _ in range(2):
        total = plane[size - 1 :].copy(order="K")
        for shift in range(size - 1):
            total += plane[shift : shift + len(total)]
        plane = total.T
    return plane / np.float32(size**2)
