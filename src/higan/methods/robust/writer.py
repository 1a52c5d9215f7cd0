"""Moving a cover's coefficients to their bits, within the range of 8-bit pixels."""

import numpy as np
from PIL import Image

from higan.arrays import Bytes, Floats
from higan.keys import Keys
from higan.methods.robust import body, header, reader
from higan.methods.robust.basis import BLOCK
from higan.methods.robust.grid import Grid
from higan.methods.robust.lattice import Sites

# In deviations of the grain, for red, green and blue: the more a channel adds to luma, the more it needs.
_HEADROOM = np.array([1.2, 1.5, 0.8], np.float32)
_ROUNDS = 4
_CLOSE_ENOUGH = 0.45  # in coefficient units; rounding to 8 bits alone leaves 0.29


def write(pixels: Bytes, grid: Grid, keys: Keys, payload: bytes) -> Bytes:
    pixels = _without_other_marks(pixels, grid, keys)
    sealed = body.seal(keys, payload)
    head = header.Header(keys, len(sealed), body.choose_tiles(grid, grid.read(pixels), len(sealed)))
    sites = body.sites(grid, head)
    parts = [
        (header.sites(grid), header.encode(grid, head)),
        (sites, body.encode(sealed, keys, sites.bit_count)),
    ]
    return _modulate(pixels, grid, parts)


def _without_other_marks(pixels: Bytes, grid: Grid, keys: Keys) -> Bytes:
    """Scramble any earlier header on another grid, or a reader might return the earlier secret."""
    for other, _, _ in reader.marks(pixels, skip=grid):
        sites = header.sites(other)
        pixels = _modulate(pixels, other, [(sites, keys.stream("robust/erase", sites.bit_count) & 1)])
    return pixels


def _modulate(pixels: Bytes, grid: Grid, parts: list[tuple[Sites, Bytes]]) -> Bytes:
    index = np.concatenate([sites.index for sites, _ in parts])
    steps = np.concatenate([sites.step for sites, _ in parts])
    base = _with_headroom(pixels, grid, np.bincount(index % grid.blocks, steps**2 / 12, grid.blocks))
    coefficients = grid.read(base)
    missing = grid.profile.pull * np.concatenate([sites.moves(coefficients, bits) for sites, bits in parts])
    targets = coefficients.ravel()[index] + missing
    change: Floats = np.zeros(coefficients.shape, np.float32)
    stego = base.copy()
    for _ in range(_ROUNDS):  # each round makes up for what clipping took from the last
        change.ravel()[index] += missing
        grid.add(base, change, out=stego)
        missing = targets - grid.read(stego).ravel()[index]
        if np.sqrt(np.mean(missing**2)) < _CLOSE_ENOUGH:
            break
    return stego


def _with_headroom(pixels: Bytes, grid: Grid, block_energy: np.ndarray) -> Bytes:
    """Pull the extremes inwards, so that neither the grain nor a later JPEG's ripples are clipped."""
    grain = grid.profile.pull * np.sqrt(block_energy).reshape(grid.rows, grid.columns) / BLOCK
    sixteenths = Image.fromarray(np.rint(16 * grain).astype(np.uint8))
    grain_map = np.asarray(sixteenths.resize(grid.extent, Image.Resampling.BILINEAR))
    margins = np.rint(np.arange(256)[:, None] / 16 * _HEADROOM).astype(np.uint8)
    base = pixels.copy()
    for strip in grid.strips:
        area, margin = base[strip, : grid.extent[0]], margins.take(grain_map[strip], axis=0)
        np.clip(area, margin, 255 - margin, out=area)
    return base
