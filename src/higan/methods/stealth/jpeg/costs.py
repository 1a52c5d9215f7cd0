"""Which changes are hard to notice. Only the writer asks, so none of this is part of the format."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.methods.stealth.jpeg.turns import Turn
from higan.methods.stealth.jpeg.valleys import looked_up
from higan.models import Graph
from higan.models.tiles import Tile, tiles
from higan.pictures.dct import BLOCK_BASIS
from higan.pictures.jpeg import Component
from higan.work import in_parallel
from higan.work.arrays import Floats

_TILE_SIDE = 512  # small enough for the network's planes to stay in the cache
_LEAST_COST = 0.01
_OVERHANG_COST = 30
_ERROR_POLARITY = 1  # for each step of rounding error; more would cost bits, and gain no quiet
_TRACE_GAIN = 1.4  # several steps in one block blur more than their slopes foresee
_CODE_NOISE = 1.15  # a real code follows the odds less closely than an ideal one
_UNWEIGHED_COST = 1000
_MIN_SHARE, _MIN_TILES, _HEADROOM = 1 / 4, 4, 3  # the salt and the header are spread over all tiles


@dataclass(frozen=True)
class CostRule:
    """The network, and what is known of one cover as a whole."""

    graph: Graph
    steps: Floats  # [64], the quantisation table
    valleys: Floats | None
    trace: float = 0  # of the whole levels that the file was made from; 0 below quality 99

    def __call__(self, modes: NDArray[Any]) -> Floats:
        """Costs and polarities [2, *modes.shape]. A step's odds are exp(−cost ± polarity)."""
        coefficients = modes.astype(np.float32, order="C").reshape(1, 64, *modes.shape[2:])
        weights = self.graph(coefficients=coefficients, table=self.steps).reshape(2, *modes.shape)
        if self.valleys is not None:
            weights += looked_up(self.valleys, modes)
        if self.trace:
            # Half the slope of the log likelihood, for levels whose density is 1 + 2 × trace × cos 2πx.
            slopes = BLOCK_BASIS * self.steps[:, None] @ np.sin(2 * np.pi * levels(modes, self.steps))
            weights[1] -= 2 * np.pi * _TRACE_GAIN * self.trace * slopes.reshape(modes.shape)
        np.maximum(weights[0], _LEAST_COST, out=weights[0])
        return weights


def weigh(luma: Component, size: tuple[int, int], rule: CostRule, turn: Turn, load: float) -> Floats:
    """Costs and polarities [2, v, u, rows, columns] of the turned coefficients.

    `load` is the message's share of the quiet limit.
    """
    weights = np.zeros((2, *turn.view(luma.modes).shape), np.float32)
    weights[0] = _UNWEIGHED_COST
    costs, polarities = map(turn.inverse.view, weights)
    scale = np.float32(_CODE_NOISE) * turn.inverse.signs

    def run(tile: Tile) -> None:
        inner = (..., *tile.inner)
        cost, polarity = rule(luma.modes[..., *tile.outer])[..., *tile.kept]
        if luma.errors is not None:
            # The errors know the way back to the photo, which the network guesses, so they share the job.
            # Their share is nil where the pixels were decoded from a JPEG with this table.
            errors = luma.errors[inner].reshape(cost.shape)
            share = 2 * _ERROR_POLARITY * np.mean(errors[:2, :2] ** 2, axis=(0, 1))
            polarity = polarity * (1 - share) + _ERROR_POLARITY * errors
        costs[inner], polarities[inner] = cost, scale * polarity

    parts = tiles(*luma.raster.shape, side=_TILE_SIDE, halo=rule.graph.halo, multiple=8)
    in_parallel("Weighing changes", run, _busiest([tile.in_blocks(8) for tile in parts], luma, load))
    # An encoder fills the blocks that overhang the picture by a rule, which a change would break.
    costs[..., size[1] // 8 :, :] += _OVERHANG_COST
    costs[..., size[0] // 8 :] += _OVERHANG_COST
    return weights


def _busiest(parts: list[Tile], luma: Component, load: float) -> list[Tile]:
    """Weighing is the slow step, so a short message keeps to tiles that could hide three times as much."""
    count = max(math.ceil(len(parts) * max(_HEADROOM * load, _MIN_SHARE)), _MIN_TILES)
    texture = (luma.modes[1, 2] != 0) & (luma.modes[2, 1] != 0) & (luma.modes[2, 2] != 0)
    return sorted(parts, key=lambda tile: -np.count_nonzero(texture[tile.inner]))[:count]


def levels(modes: NDArray[Any], steps: NDArray[Any]) -> Floats:
    """[pixel of a block, blocks], unrounded and around zero."""
    return (BLOCK_BASIS.T * steps) @ modes.astype(np.float32, order="C").reshape(64, -1)
