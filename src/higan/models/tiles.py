"""Running a network over a picture of any size, in bounded memory and without seams."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from higan.models import Graph
from higan.work import THREADS, in_parallel

SHORTEST_TILE = 256  # below this, the halo costs more than another thread gains
Window = tuple[slice, slice]  # rows, columns


@dataclass(frozen=True)
class Tile:
    """A network reads `outer`, and only its answer for `inner` is kept."""

    outer: Window
    inner: Window

    @property
    def kept(self) -> Window:
        """Where `inner` lies within `outer`."""
        rows, columns = (
            slice(inner.start - outer.start, inner.stop - outer.start)
            for outer, inner in zip(self.outer, self.inner, strict=True)
        )
        return rows, columns

    def in_blocks(self, block: int) -> "Tile":
        rows, columns, inner_rows, inner_columns = (
            slice(span.start // block, span.stop // block) for span in (*self.outer, *self.inner)
        )
        return Tile((rows, columns), (inner_rows, inner_columns))


def tiles(height: int, width: int, *, side: int, halo: int, multiple: int) -> list[Tile]:
    """Even tiles of at most `side`. The height and width are multiples of `multiple`, as is every edge."""
    halo = round_up(halo, multiple)
    a_share_for_each_thread = max(-(-height // THREADS), SHORTEST_TILE)
    rows = _spans(height, min(side, a_share_for_each_thread), halo, multiple)
    columns = _spans(width, side, halo, multiple)
    return [Tile((row[0], column[0]), (row[1], column[1])) for row, column in product(rows, columns)]


def run_tiled(
    label: str,
    graph: Graph,
    multiple: int,
    side: int,
    pixel: DTypeLike = (np.uint8, 3),
    **pictures: NDArray[Any],
) -> NDArray[Any]:
    """Run a network from pictures [height, width, 3] of one size to a `pixel` for each place."""
    height, width = next(iter(pictures.values())).shape[:2]
    pictures = {name: padded(pixels, multiple) for name, pixels in pictures.items()}
    shape = round_up(height, multiple), round_up(width, multiple)
    result = np.empty(shape, pixel)

    def run(tile: Tile) -> None:
        inputs = {name: pixels[tile.outer][None] for name, pixels in pictures.items()}
        result[tile.inner] = graph(**inputs)[0][tile.kept]

    in_parallel(label, run, tiles(*shape, side=side, halo=graph.halo, multiple=multiple))
    return np.ascontiguousarray(result[:height, :width])


def _spans(length: int, most: int, halo: int, multiple: int) -> Iterator[tuple[slice, slice]]:
    count = -(-length // round_up(most, multiple))
    for start, stop in pairwise(length // multiple * part // count * multiple for part in range(count + 1)):
        yield slice(max(start - halo, 0), min(stop + halo, length)), slice(start, stop)


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def padded(pixels: NDArray[Any], multiple: int) -> NDArray[Any]:
    """Mirrored up to a multiple. That continues the fine checkerboards on which hiders carry a secret."""
    below, beside = (-side % multiple for side in pixels.shape[:2])
    return np.pad(pixels, ((0, below), (0, beside), (0, 0)), "reflect") if below or beside else pixels
