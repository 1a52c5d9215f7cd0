"""Which changes are hard to notice. Only the writer asks, so none of this is part of the format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.methods.stealth.jpeg.turns import Turn
from higan.models import Graph
from higan.models.tiles import Tile, tiles
from higan.pictures.dct import BLOCK_BASIS
from higan.pictures.jpeg import Component
from higan.work import in_parallel
from higan.work.arrays import Floats

_TILE_SIDE = 512  # small enough for the network's planes to stay in the cache
_OVERHANG_COST = 30
_ERROR_POLARITY = 2  # for each step of rounding error; more would cost bits, and gain no quiet
_TRACE_GAIN = 1.4  # several steps in one block blur more than their slopes foresee
_CODE_NOISE = 1.15  # a real code follows the odds less closely than an ideal one


def weigh(luma: Component, size: tuple[int, int], graph: Graph, turn: Turn, trace: float) -> Floats:
    """Costs and polarities [2, v, u, rows, columns] of the turned coefficients. `trace` is the `Limit`'s."""
    weights = np.empty((2, *turn.view(luma.modes).shape), np.float32)
    costs, polarities = map(turn.inverse.view, weights)
    scale = np.float32(_CODE_NOISE) * turn.inverse.signs

    def run(tile: Tile) -> None:
        tile = tile.in_blocks(8)
        modes, inner = luma.modes[..., *tile.outer], (..., *tile.inner)
        cost, polarity = predict(graph, modes, luma.table)[..., *tile.kept]
        if luma.errors is not None:
            # The errors know the way back to the photo, which the network guesses, so they share the job.
            # Their share is nil where the pixels were decoded from a JPEG with this table.
            errors = luma.errors[inner].reshape(cost.shape)
            share = 2 * _ERROR_POLARITY * np.mean(errors[:2, :2] ** 2, axis=(0, 1))
            polarity = polarity * (1 - share) + _ERROR_POLARITY * errors
        if trace:
            polarity = polarity + _TRACE_GAIN * trace * _towards_whole_levels(
                modes[..., *tile.kept], luma.table
            )
        costs[inner], polarities[inner] = cost, scale * polarity

    parts = tiles(*luma.raster.shape, side=_TILE_SIDE, halo=graph.halo, multiple=8)
    in_parallel("Weighing changes", run, parts)
    # An encoder fills the blocks that overhang the picture by a rule, which a change would break.
    costs[..., size[1] // 8 :, :] += _OVERHANG_COST
    costs[..., size[0] // 8 :] += _OVERHANG_COST
    return weights


def predict(graph: Graph, modes: NDArray[Any], table: NDArray[Any]) -> Floats:
    """The network's costs and polarities [2, *modes.shape]. A step's odds are exp(−cost ± polarity)."""
    coefficients = modes.astype(np.float32, order="C").reshape(1, 64, *modes.shape[2:])
    return graph(coefficients=coefficients, table=steps(table)).reshape(2, *modes.shape)


def steps(table: NDArray[Any]) -> Floats:
    return np.maximum(table, 1).astype(np.float32)  # decoders let a step of 0 pass


def levels(modes: NDArray[Any], table: NDArray[Any]) -> Floats:
    """[pixel of a block, blocks], unrounded and around zero."""
    return (BLOCK_BASIS.T * steps(table)) @ modes.astype(np.float32, order="C").reshape(64, -1)


def _towards_whole_levels(modes: NDArray[Any], table: NDArray[Any]) -> Floats:
    """Half the slope of the log likelihood, for levels whose density is 1 + 2 cos 2πx."""
    slopes = (BLOCK_BASIS * steps(table)[:, None]) @ np.sin(2 * np.pi * levels(modes, table))
    return -2 * np.pi * slopes.reshape(modes.shape)
