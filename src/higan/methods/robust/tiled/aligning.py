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
from higan.work.arrays import Floats, Indices, Uint8s

_WORKING_SIDE = 800  # pixels along the grid; the blocks' brightness needs no more
_BAND = 4  # blocks
_TRIM = np.linspace(-0.08, 1.0, 28)  # how far each edge may lie outside the picture, in blocks
_NEAR, _NEARER = np.linspace(-0.2, 0.2, 11), np.linspace(-0.05, 0.05, 11)
# An innocent picture passes one alignment in e^threshold, and a trim has under e^14 of them.
_ROUGH_THRESHOLD, _THRESHOLD = 17, 29


def trimmed(luma: Uint8s) -> Iterator[Signature]:
    width, height = size_of(luma)
    yield from _aligned(luma, (0, width), (0, height), 0.022 * min(width, height), _TRIM)


def framed(luma: Uint8s) -> Iterator[Signature]:
    """Of a picture within a screenshot."""
    for across, down in likely_rectangles(luma):
        yield from _aligned(luma, across, down, 4, _NEAR)


def _aligned(luma: Uint8s, across: Span, down: Span, slack: float, reach: np.ndarray) -> Iterator[Signature]:
    part = shrunk(luma[slice(*down), slice(*across)], _WORKING_SIDE).astype(np.float32)
    for grid in scalable_grids(size_of(luma), across, down, slack):
        if grid.blocks < header.site_count(grid):  # a thin strip's pilots are too few to search by
            continue
        local = replace(grid, size=size_of(part), across=(0, part.shape[1]), down=(0, part.shape[0]))
        for each, threshold in ((reach, _ROUGH_THRESHOLD), (_NEARER, _THRESHOLD)):
            strength, moves = _best_moves(part, local, each)
            if strength < threshold:
                break
            local, grid = local.moved(*moves), grid.moved(*moves)
        else:
            yield from reader.signatures(luma, [grid])


def _best_moves(luma: Floats, grid: TiledGrid, reach: np.ndarray) -> tuple[float, list[float]]:
    """Try every way to move each edge outwards by one of `reach`. Gives the pilots' best strength too."""
    pilots, count = header.pilots(grid), len(reach)
    row, column = np.divmod(pilots.index, grid.columns)
    down, row_places = _side(len(luma), grid.rows, grid.down, reach)
    across, column_places = _side(luma.shape[1], grid.columns, grid.across, reach)
    down *= BLOCK / grid.planes[0].step

    # Neighbouring blocks move almost as one, so their pilots are summed before any choice is tried.
    bands = np.zeros((len(row_places), len(column_places), count, count), np.complex64)
    for each in np.unique(row):
        ours, near = np.flatnonzero(row == each), np.flatnonzero(down[each].any(axis=0))
        turns = across[column[ours]].reshape(-1, luma.shape[1]) @ (down[each][:, near] @ luma[near]).T
        angles = np.float32(2 * np.pi) * (turns.reshape(-1, count, count) - pilots.dither[ours, None, None])
        for band, phasors in zip(column[ours] // _BAND, np.cos(angles) + 1j * np.sin(angles), strict=True):
            bands[each // _BAND, band] += phasors  # [place across, place down]
    sums = np.zeros((count**2, count**2), np.complex64)
    for band, places in zip(bands, row_places, strict=True):
        by_columns = band[np.arange(len(band))[:, None], column_places].sum(axis=0)
        sums += np.ascontiguousarray(by_columns.T)[places]
    strengths = np.abs(sums) ** 2 / row.size
    top, bottom, left, right = reach[[*np.unravel_index(strengths.argmax(), (count,) * 4)]].tolist()
    return float(strengths.max()), [-left, right, -top, bottom]


def _side(pixels: int, blocks: int, span: Span, reach: np.ndarray) -> tuple[Floats, Indices]:
    """Along one side: weights [block, place, pixel] for a block's brightness at each place within reach,
    and the place [band, choice] that each choice of the two ends gives a band of blocks."""
    pitch, count = (span[1] - span[0]) / blocks, len(reach)
    middle = reach.mean()
    start, stop = span[0] - middle * pitch, span[1] + middle * pitch
    shifts = (reach - middle) * pitch
    weights = [basis.lapped(pixels, blocks, 1, (start + shift, stop + shift))[0] for shift in shifts]
    first, last = np.divmod(np.arange(count**2), count)
    starts = np.arange(0, blocks, _BAND)[:, None]
    along = (starts + np.minimum(starts + _BAND, blocks)) / (2 * blocks)
    places = np.rint((count - 1 - first) * (1 - along) + last * along).astype(np.intp)
    return np.stack(weights, axis=1) * np.float32(np.sqrt(blocks / (stop - start))), places
