"""Finding a scalable grid whose edges are known only roughly, by its pilots."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from higan.methods.robust import basis
from higan.methods.robust.basis import BLOCK, Span
from higan.methods.robust.luma import shrunk, size_of
from higan.methods.robust.tiled import header, reader
from higan.methods.robust.tiled.grids import TiledGrid, scalable_grids
from higan.methods.robust.tiled.header import Signature
from higan.methods.robust.tiled.rectangles import likely_rectangles
from higan.work.arrays import Floats, Uint8s

_WORKING_SIDE = 800  # pixels along the grid; the blocks' brightness needs no more
_TRIM = np.linspace(-0.08, 1.0, 28)  # how far each edge may lie outside the picture, in blocks
_NEAR, _NEARER = np.linspace(-0.2, 0.2, 11), np.linspace(-0.05, 0.05, 11)
# An innocent picture passes one alignment in e^threshold, and a trim has under e^14 of them.
_ROUGH_THRESHOLD, _THRESHOLD = 17, 29


def trimmed(luma: Uint8s) -> Iterator[Signature]:
    width, height = size_of(luma)
    for grid in scalable_grids((width, height), (0, width), (0, height), slack=0.022 * min(width, height)):
        yield from _aligned(luma, grid, _TRIM)


def framed(luma: Uint8s) -> Iterator[Signature]:
    """Of a picture within a screenshot."""
    for across, down in likely_rectangles(luma):
        for grid in scalable_grids(size_of(luma), across, down, slack=4):
            yield from _aligned(luma, grid, _NEAR)


def _aligned(luma: Uint8s, grid: TiledGrid, reach: np.ndarray) -> Iterator[Signature]:
    if grid.blocks < header.site_count(grid):  # a thin strip's pilots are too few to search by
        return
    (left, right), (top, bottom) = (map(round, span) for span in (grid.across, grid.down))
    part = shrunk(luma[top:bottom, left:right], _WORKING_SIDE).astype(np.float32)
    local = replace(grid, size=size_of(part), across=(0, part.shape[1]), down=(0, part.shape[0]))
    for each, threshold in ((reach, _ROUGH_THRESHOLD), (_NEARER, _THRESHOLD)):
        strength, moves = _best_moves(part, local, each)
        if strength < threshold:
            return
        local, grid = local.moved(*moves), grid.moved(*moves)
    yield from reader.signatures(luma, [grid])


def _best_moves(luma: Floats, grid: TiledGrid, reach: np.ndarray) -> tuple[float, list[float]]:
    """Try every way to move each edge outwards by one of `reach`. Gives the pilots' best strength too."""
    pilots = header.pilots(grid)
    row, column = np.divmod(pilots.index, grid.columns)
    down, row_places, row_moves = _side(len(luma), grid.rows, grid.down, reach)
    across, column_places, column_moves = _side(luma.shape[1], grid.columns, grid.across, reach)
    narrowed = (down.reshape(-1, len(luma)) @ luma).reshape(grid.rows, -1, luma.shape[1])
    # Moving the top and bottom edges moves each row as a whole, so a row's pilots are summed only once.
    sums = np.zeros((len(row_moves), len(column_moves)), np.complex64)
    for each in np.unique(row):
        ours = row == each
        turns = across[column[ours]] @ narrowed[each].T * (BLOCK / grid.planes[0].step)  # [pilot, x, y]
        phasors = np.exp(np.complex64(2j * np.pi) * (turns - pilots.dither[ours, None, None]))
        by_columns = phasors[np.arange(len(phasors))[:, None], column_places[column[ours]]].sum(axis=0)
        sums += np.ascontiguousarray(by_columns.T)[row_places[each]]
    y, x = np.unravel_index(np.abs(sums).argmax(), sums.shape)
    return float(np.abs(sums[y, x]) ** 2 / row.size), [*column_moves[x].tolist(), *row_moves[y].tolist()]


def _side(pixels: int, blocks: int, span: Span, reach: np.ndarray) -> tuple[Floats, np.ndarray, np.ndarray]:
    """Along one side: weights [block, place, pixel] for a block's brightness at each place within reach,
    the place [block, choice] that each choice of ends gives it, and the choices' moves [choice, 2]."""
    pitch, count = (span[1] - span[0]) / blocks, len(reach)
    middle = reach.mean()
    start, stop = span[0] - middle * pitch, span[1] + middle * pitch
    shifts = (reach - middle) * pitch
    weights = [basis.lapped(pixels, blocks, 1, (start + shift, stop + shift))[0] for shift in shifts]
    first, last = np.divmod(np.arange(count**2), count)
    along = (np.arange(blocks)[:, None] + 0.5) / blocks
    places = np.rint((count - 1 - first) * (1 - along) + last * along).astype(np.intp)
    scale = np.float32(np.sqrt(blocks / (stop - start)))
    return np.stack(weights, axis=1) * scale, places, np.stack([-reach[first], reach[last]], axis=1)
