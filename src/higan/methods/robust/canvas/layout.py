"""Which of the canvas's coefficients are pilots, header and body."""

from functools import cache
from typing import NamedTuple

import numpy as np

from higan.envelope.keys import PUBLIC
from higan.methods.robust.canvas.texture import by_block
from higan.methods.robust.grid import Grid, planes_of
from higan.methods.robust.lattice import Sites
from higan.work.arrays import Floats, Indices, Uint8s

SIDE = 80  # blocks
BLOCKS = SIDE**2
_STEPS = planes_of(
    "24 23 21 22 24 29",
    "23 21 21 22 25 30",
    "21 21 22 23 27 33",
    "22 22 23 26 31",
    "24 25 27 31 35",
    "29 30 33",
)
PLANES = tuple(sorted(_STEPS, key=lambda plane: (2 * plane.down + 1) ** 2 + (2 * plane.across + 1) ** 2))
# For each level of a cell: how many planes carry, and how many of those carry two bits at twice the step.
LEVELS = np.array([(0, 0), (11, 0), (20, 0), (28, 0), (31, 11), (31, 22)])
_PILOTS = 2400


class Form(NamedTuple):
    """What the pilots announce."""

    crop_proof: bool  # the header holds the secret itself; otherwise it holds the levels of a body
    header_bytes: int
    header_sites: int


FORMS = [Form(True, size, 6 * BLOCKS - _PILOTS) for size in (96, 128, 176, 240, 320, 352, 384)] + [
    Form(False, size, sites)
    for size in (32, 48, 72, 108, 160, 200, 240, 280, 340, 440)
    for sites in (4800, 6400, 8400, 11_200, 14_800, 19_800, 26_400, 6 * BLOCKS - _PILOTS)
]


def grid_at(size: tuple[int, int], across: tuple[float, float], down: tuple[float, float]) -> Grid:
    return Grid(PLANES, True, size, SIDE, SIDE, across, down)


def whole_grid(size: tuple[int, int], original: tuple[int, int] | None = None) -> Grid:
    """The canvas of a picture that was not cropped. Its `original` size undoes the rounding of a resize."""
    original = original or size
    across, down = ((0, max(original) * now / was) for now, was in zip(size, original, strict=True))
    return grid_at(size, across, down)


def blocks_within(size: tuple[int, int]) -> tuple[int, int]:
    """The rows and columns of blocks whose windows end within a whole picture."""
    long = max(size)
    columns, rows = (
        SIDE if side == long else max(0, (2 * SIDE * side - long) // (2 * long)) for side in size
    )
    return rows, columns


@cache
def pilots() -> Sites:
    return _sites(_order()[:_PILOTS])


@cache
def pilot_bits() -> Uint8s:
    """[form, pilot]"""
    return PUBLIC.stream("robust/2/pilots", len(FORMS) * _PILOTS).reshape(len(FORMS), _PILOTS) & np.uint8(1)


def header(form: Form) -> Sites:
    return _sites(_order()[_PILOTS : _PILOTS + form.header_sites])


def body(form: Form, levels: Indices) -> Sites:
    """`levels` has one for each cell of the canvas."""
    carrying, doubled = np.arange(len(PLANES))[:, None] < LEVELS[by_block(levels).ravel()].T[:, None]
    carrying = carrying.ravel()
    carrying[_order()[: _PILOTS + form.header_sites]] = False
    index = np.flatnonzero(carrying)
    double = doubled.ravel()[index]
    single = _sites(index)
    return Sites(index, single.step * (1 + double).astype(np.float32), single.dither, double)


def _sites(index: Indices) -> Sites:
    steps = np.array([plane.step for plane in PLANES], np.float32)
    return Sites(index, steps[index // BLOCKS], _dither()[index], np.zeros(index.size, np.bool_))


@cache
def _dither() -> Floats:
    return (PUBLIC.stream("robust/2/dither", len(PLANES) * BLOCKS) / 256).astype(np.float32)


@cache
def _order() -> Indices:
    """The coefficients of the first three planes shuffled, then those of the next three."""
    order = PUBLIC.order("robust/2/order", 3 * BLOCKS)
    return np.concatenate([order, order + 3 * BLOCKS])
