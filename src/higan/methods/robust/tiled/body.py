"""The sealed payload: which tiles carry it, and its error correction and keyed order."""

import math

import numpy as np

from higan.coding import correction
from higan.envelope.keys import Keys
from higan.envelope.sealing import TAG_BYTES, Opener
from higan.methods.robust.lattice import Sites
from higan.methods.robust.tiled import header
from higan.methods.robust.tiled.grids import TiledGrid
from higan.methods.robust.tiled.header import TILES, TILES_A_SIDE, Header
from higan.work.arrays import Floats, Indices, Mask, Uint8s

_MIN_TILES = 10
_SPARE = 1.25  # a secret that leaves tiles over takes a little more than it needs, and is sturdier for it


def room(grid: TiledGrid) -> int:
    """The bytes of payload that a grid holds. Negative if it holds none."""
    return _bytes_in(grid, int(_bits_by_tile(grid).sum())) - TAG_BYTES


def choose_tiles(grid: TiledGrid, coefficients: Floats, body_bytes: int) -> Mask:
    """The busiest tiles, where grain shows least, until they hold the body."""
    tile = _tile_of_blocks(grid)
    texture = np.log1p(np.abs(coefficients[1:])).mean(axis=0).ravel()
    busiest = np.argsort(-np.bincount(tile, texture, TILES) / np.bincount(tile, minlength=TILES).clip(1))
    held = [_bytes_in(grid, int(bits)) for bits in _bits_by_tile(grid)[busiest].cumsum()]
    count = max(_MIN_TILES, 1 + sum(size < _SPARE * body_bytes for size in held))
    return np.isin(np.arange(TILES), busiest[:count])


def sites(grid: TiledGrid, head: Header) -> Sites:
    index, bits = _candidates(grid)
    chosen = head.tiles[_tile_of_blocks(grid)][index % grid.blocks]
    return Sites.at(grid, index[chosen], head.keys, "robust/dither", double=bits[chosen] == 2)


def encode(sealed: bytes, keys: Keys, bit_count: int) -> Uint8s:
    """The bits for the body's sites."""
    return correction.protect(sealed, bit_count)[keys.order("robust/order", bit_count)]


def decode(llrs: Floats, head: Header, opener: Opener) -> bytes | None:
    """The payload, or None if the noise is past correcting."""
    if not TAG_BYTES <= head.body_bytes <= llrs.size // 8:
        return None
    ordered = np.empty_like(llrs)
    ordered[head.keys.order("robust/order", llrs.size)] = llrs
    return opener.body(correction.recover(ordered, head.body_bytes))


def _bytes_in(grid: TiledGrid, bits: int) -> int:
    """A shorter code needs a lower rate for the same safety."""
    return int(grid.profile.code_rate * (bits - 6 * math.sqrt(bits))) // 8


def _candidates(grid: TiledGrid) -> tuple[Indices, Indices]:
    """The coefficients that the header leaves, and the bits that each carries."""
    bits = np.repeat([plane.bits for plane in grid.planes], grid.blocks)
    index = np.arange(header.site_count(grid), bits.size)
    return index, bits[index]


def _bits_by_tile(grid: TiledGrid) -> np.ndarray:
    index, bits = _candidates(grid)
    return np.bincount(_tile_of_blocks(grid)[index % max(grid.blocks, 1)], bits, TILES)


def _tile_of_blocks(grid: TiledGrid) -> Indices:
    down, across = (np.arange(count) * TILES_A_SIDE // max(count, 1) for count in (grid.rows, grid.columns))
    return np.add.outer(down * TILES_A_SIDE, across).ravel()
