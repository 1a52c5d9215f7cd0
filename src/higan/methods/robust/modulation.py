"""Moving a cover's coefficients to their bits, within the range of 8-bit pixels."""

from typing import NamedTuple

import numpy as np

from higan.methods.robust.basis import BLOCK
from higan.methods.robust.grid import Grid
from higan.methods.robust.headroom import make_room
from higan.methods.robust.lattice import Sites
from higan.methods.robust.luma import luma_of
from higan.work.arrays import Floats, Uint8s

_ROUNDS = 4
_CLOSE_ENOUGH = 0.45  # in coefficient units; rounding to 8 bits alone leaves 0.29


class Part(NamedTuple):
    sites: Sites
    bits: Uint8s
    compensation: Floats | float  # the share of the way to its lattice that a site moves (Costa's alpha)


def modulate(
    pixels: Uint8s, grid: Grid, parts: list[Part], caution: float, template: Floats | float = 0
) -> Uint8s:
    """The cover with headroom as `caution` asks, the `template`'s coefficients, and the parts over those."""
    index = np.concatenate([part.sites.index for part in parts])
    strides = np.concatenate([part.sites.step * part.compensation for part in parts])
    energy = np.bincount(index % grid.blocks, strides**2 / 12, grid.blocks).reshape(grid.rows, grid.columns)
    base = make_room(pixels, grid, (np.sqrt(energy) / BLOCK).astype(np.float32), caution)
    change = np.zeros((len(grid.planes), grid.rows, grid.columns), np.float32) + template
    coefficients = grid.read(luma_of(base)) + change
    moves = np.concatenate([part.compensation * part.sites.moves(coefficients, part.bits) for part in parts])
    index, missing = index[strides > 0], moves[strides > 0]
    targets = coefficients.ravel()[index] + missing
    stego = base.copy()
    for _ in range(_ROUNDS):  # each round makes up for what clipping took from the last
        change.ravel()[index] += missing
        grid.add(base, change, out=stego)
        missing = targets - grid.read(luma_of(stego)).ravel()[index]
        if np.sqrt(np.mean(missing**2)) < _CLOSE_ENOUGH:
            break
    return stego
