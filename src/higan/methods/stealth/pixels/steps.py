"""What the writer knows about a step of one level in each pixel's green."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from higan.methods.stealth.pixels import sites
from higan.models import Model
from higan.models.tiles import run_tiled
from higan.work.arrays import Floats, Mask, Uint8s

_TILE_SIDE = 256  # small enough for the network's planes to stay in the cache


class Steps(NamedTuple):
    """Each is [height, width], or [count] for a row of pixels."""

    costs: Floats
    follows: Mask  # [..., 3]: the channels that take the step too
    polarities: Floats | None = None  # half the log odds of up against down
    directions: NDArray[np.int8] | None = None  # the only way to go: 1 or −1, or 0 for either

    def learned(self, pixels: Uint8s, model: Model) -> "Steps":
        """With a network's factors on the costs, and its polarities."""
        graph, two_floats = model.graphs["costs"], (np.float32, 2)
        if min(pixels.shape[:2]) < graph.halo:  # a strip has no surroundings to judge by
            return self
        answer = run_tiled("Weighing changes", graph, model.multiple, _TILE_SIDE, two_floats, cover=pixels)
        return Steps(self.costs * answer[..., 0], self.follows, answer[..., 1])

    def within(self, opaque: Mask | None) -> "Steps":
        """For the row of pixels that carry."""

        def row(plane: Any) -> Any:
            if plane is None:
                return None
            return sites.select(plane.reshape(self.costs.size, -1), opaque).reshape(-1, *plane.shape[2:])

        return Steps(*map(row, self))
