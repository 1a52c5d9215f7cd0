"""The grids that a picture of some size may carry."""

from dataclasses import dataclass

from higan.methods.robust.basis import BLOCK, Span
from higan.methods.robust.grid import Grid
from higan.methods.robust.tiled.profiles import DENSE, SCALABLE, STURDY, Profile

LONGEST_FIXED_SIDE = 1080  # chat apps leave such a picture at its size
_LONG_BLOCKS, _MIN_SHORT_BLOCKS = 80, 6  # of `SCALABLE`
_STRIP_BLOCKS = 20  # with fewer, stretched blocks hold next to nothing
SHORTEST_SCALED_SIDE = 400  # five frequencies in each of 80 blocks


@dataclass(frozen=True)
class TiledGrid(Grid):
    profile: Profile


def fixed_grids(size: tuple[int, int]) -> list[TiledGrid]:
    """On JPEG's own blocks, the more durable first. A large picture has none unless it is a thin strip."""
    if max(size) > LONGEST_FIXED_SIDE and _short_blocks(size, 0) >= _STRIP_BLOCKS:
        return []
    columns, rows = (min(side, LONGEST_FIXED_SIDE) // BLOCK for side in size)
    spans = (0, BLOCK * columns), (0, BLOCK * rows)
    return [TiledGrid(each.planes, False, size, columns, rows, *spans, each) for each in (STURDY, DENSE)]


def scalable_grids(size: tuple[int, int], across: Span, down: Span, slack: float = 2) -> list[TiledGrid]:
    """Over that part of the picture, whose short side may have gained or lost `slack` pixels."""
    part = across[1] - across[0], down[1] - down[0]
    if max(part) < SHORTEST_SCALED_SIDE:
        return []
    likeliest, fewest, most = (_short_blocks(part, change) for change in (0, -slack, slack))
    counts = sorted(range(max(fewest, _MIN_SHORT_BLOCKS), most + 1), key=lambda count: abs(count - likeliest))
    shapes = [(_LONG_BLOCKS, count) if part[0] >= part[1] else (count, _LONG_BLOCKS) for count in counts]
    return [TiledGrid(SCALABLE.planes, True, size, *shape, across, down, SCALABLE) for shape in shapes]


def whole_grids(size: tuple[int, int]) -> list[TiledGrid]:
    """Every grid that an uncropped stego now of this size may have been written on."""
    return fixed_grids(size) + scalable_grids(size, (0, size[0]), (0, size[1]))


def _short_blocks(size: tuple[float, float], change: float) -> int:
    return min(_LONG_BLOCKS, int((2 * _LONG_BLOCKS * (min(size) + change) + max(size)) // (2 * max(size))))
