"""A profile's blocks laid over a picture: from pixels to luma coefficients [plane, row, column], and back."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from higan.methods.robust import basis
from higan.methods.robust.basis import BLOCK
from higan.methods.robust.profiles import DENSE, SCALABLE, STURDY, Profile
from higan.work import in_parallel
from higan.work.arrays import Floats, Indices, Uint8s

_LONGEST_FIXED_SIDE = 1080  # chat apps leave such a picture at its size; a longer one gets `SCALABLE`
_LONG_BLOCKS, _MIN_SHORT_BLOCKS = 80, 6  # of `SCALABLE`
_SHORTEST_SCALED_SIDE = 400  # five frequencies in each of 80 blocks
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_BAYER = (np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], np.float32) + 0.5) / 16
_STRIP_PIXELS = 1 << 18


@dataclass(frozen=True)
class Grid:
    profile: Profile
    size: tuple[int, int]  # the picture's width and height
    columns: int
    rows: int

    @property
    def blocks(self) -> int:
        return self.rows * self.columns

    @property
    def extent(self) -> tuple[int, int]:
        """The width and height that the blocks cover, from the top left."""
        return self.size if self.profile.lapped else (BLOCK * self.columns, BLOCK * self.rows)

    def read(self, pixels: Uint8s) -> Floats:
        return self._project(pixels, *self._bases)

    def read_detail(self, pixels: Uint8s) -> Floats:
        """What blur takes away: the coefficients of minus the Laplacian, with lengths in blocks."""
        down, across = self._bases
        return -self._project(pixels, _curvature(down), across) - self._project(
            pixels, down, _curvature(across)
        )

    def add(self, pixels: Uint8s, change: Floats, out: Uint8s) -> None:
        """Add coefficients to red, green and blue alike, round and clip, within the extent of `out`."""
        down, across = self._bases
        full = np.zeros((len(down), self.rows, len(across), self.columns), np.float32)
        full[self._plane_index] = change * self._pixels_per_unit
        widened = full.reshape(-1, len(across) * self.columns) @ _matrix(across)

        def add_strip(strip: slice) -> None:
            live, cosines = _within(down, strip)
            luma = _rounded(cosines.T @ widened[live])
            area = strip, slice(self.extent[0])
            out[area] = np.clip(pixels[area] + np.repeat(luma, 3).reshape(*luma.shape, 3), 0, 255)

        in_parallel("Writing", add_strip, self.strips)

    @property
    def strips(self) -> list[slice]:
        """Runs of pixel rows, short enough to bound memory."""
        width, height = self.extent
        run = BLOCK * max(1, _STRIP_PIXELS // width // BLOCK)
        return [slice(top, min(top + run, height)) for top in range(0, height, run)]

    def _project(self, pixels: Uint8s, down: Floats, across: Floats) -> Floats:
        narrowed = np.zeros((len(down) * self.rows, self.extent[0]), np.float32)
        for strip in self.strips:
            live, cosines = _within(down, strip)
            narrowed[live] += cosines @ (pixels[strip, : self.extent[0]].astype(np.float32) @ _LUMA)
        full = (narrowed @ _matrix(across).T).reshape(len(down), self.rows, len(across), self.columns)
        return full[self._plane_index] / self._pixels_per_unit

    @cached_property
    def _bases(self) -> tuple[Floats, Floats]:
        build = basis.lapped if self.profile.lapped else basis.aligned
        (width, height), planes = self.extent, self.profile.planes
        return (
            build(height, self.rows, 1 + max(plane.down for plane in planes)),
            build(width, self.columns, 1 + max(plane.across for plane in planes)),
        )

    @property
    def _plane_index(self) -> tuple[list[int], slice, list[int]]:
        planes = self.profile.planes
        return [plane.down for plane in planes], slice(None), [plane.across for plane in planes]

    @property
    def _pixels_per_unit(self) -> float:
        """Coefficients are given as if every block were 8×8 pixels."""
        return math.sqrt(math.prod(self.extent) / self.blocks) / BLOCK


def grids_to_write(size: tuple[int, int]) -> list[Grid]:
    """The grids that suit a cover, the most durable first."""
    scalable = _scalable(size, 0)
    if scalable and max(size) > _LONGEST_FIXED_SIDE:
        return scalable
    columns, rows = (min(side, _LONGEST_FIXED_SIDE) // BLOCK for side in size)
    return [Grid(profile, size, columns, rows) for profile in (STURDY, DENSE)]


def grids_to_read(size: tuple[int, int]) -> list[Grid]:
    """Every grid that a stego now of this size may have been written on."""
    # Each resize rounds the short side to a whole pixel, which may tip the count of blocks.
    scaled = [grid for slack in (0, -2, 2) for grid in _scalable(size, slack)]
    return list(dict.fromkeys(grids_to_write(size) + scaled))


def _scalable(size: tuple[int, int], slack: int) -> list[Grid]:
    long, short = max(size), min(size)
    short_blocks = min(_LONG_BLOCKS, (2 * _LONG_BLOCKS * (short + slack) + long) // (2 * long))
    if long < _SHORTEST_SCALED_SIDE or short_blocks < _MIN_SHORT_BLOCKS:
        return []
    columns, rows = (_LONG_BLOCKS, short_blocks) if size[0] == long else (short_blocks, _LONG_BLOCKS)
    return [Grid(SCALABLE, size, columns, rows)]


def _rounded(luma: Floats) -> NDArray[np.int16]:
    """With an ordered dither, without which an even block could move only by whole levels."""
    height, width = luma.shape
    return np.floor(luma + np.tile(_BAYER, (height // 4 + 1, width // 4 + 1))[:height, :width]).astype(
        np.int16
    )


def _matrix(cosines: Floats) -> Floats:
    return cosines.reshape(-1, cosines.shape[2])


def _within(cosines: Floats, strip: slice) -> tuple[Indices, Floats]:
    """The few cosines that reach into a strip: which they are, and their values there."""
    values = _matrix(cosines)[:, strip]
    live = np.flatnonzero(values.any(axis=1))
    return live, values[live]


def _curvature(cosines: Floats) -> Floats:
    _, blocks, pixels = cosines.shape
    return np.diff(cosines, 2, prepend=cosines[..., :1], append=cosines[..., -1:]) * (pixels / blocks) ** 2
