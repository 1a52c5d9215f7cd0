"""Blocks laid over a picture: from luma to coefficients [plane, row, column], and back."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from higan.methods.robust import basis
from higan.methods.robust.basis import BLOCK, Span
from higan.work import in_parallel
from higan.work.arrays import Floats, Indices, Uint8s

_BAYER = (np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], np.float32) + 0.5) / 16
_STRIP_PIXELS = 1 << 18


class Plane(NamedTuple):
    """One frequency, in every block."""

    down: int
    across: int
    step: int  # the lattice's period, in units of an orthonormal 8×8 block of 8-bit luma
    bits: int = 1


def planes_of(*rows: str) -> tuple[Plane, ...]:
    """From a table of steps by frequency, in which a star marks two bits."""
    return tuple(
        Plane(down, across, int(cell.rstrip("*")), 1 + cell.count("*"))
        for down, row in enumerate(rows)
        for across, cell in enumerate(row.split())
    )


@dataclass(frozen=True)
class Grid:
    planes: tuple[Plane, ...]  # the first is the blocks' brightness
    lapped: bool  # the blocks stretch with the picture; otherwise they are JPEG's own
    size: tuple[int, int]  # the picture's width and height
    columns: int
    rows: int
    across: Span
    down: Span

    @property
    def blocks(self) -> int:
        return self.rows * self.columns

    @property
    def pitch(self) -> tuple[float, float]:
        """A block's width and height in pixels."""
        return (self.across[1] - self.across[0]) / self.columns, (self.down[1] - self.down[0]) / self.rows

    @property
    def presence(self) -> Floats:
        """[row, column]: 1 for a block that lies within the picture, and 0 for one that was cut away."""
        if not self.lapped:
            return np.ones((self.rows, self.columns), np.float32)
        down = basis.presence(self.size[1], self.rows, self.down)
        return np.outer(down, basis.presence(self.size[0], self.columns, self.across))

    def moved(self, left: float, right: float, top: float, bottom: float) -> Self:
        """With each edge moved rightwards or downwards by so many blocks."""
        width, height = self.pitch
        across = self.across[0] + left * width, self.across[1] + right * width
        return replace(
            self, across=across, down=(self.down[0] + top * height, self.down[1] + bottom * height)
        )

    def read(self, luma: np.ndarray) -> Floats:
        return self.read_derivatives(luma, 0, 0)[0]

    def read_derivatives(self, luma: np.ndarray, down: int, *across: int) -> list[Floats]:
        """The coefficients under cosines differentiated so many times, with lengths in blocks."""
        vertical = _derivative(self._bases[0], down, self.pitch[1])
        narrowed = np.zeros((len(vertical) * self.rows, self.size[0]), np.float32)
        for strip in self.strips:
            live, cosines = _within(vertical, strip)
            narrowed[live] += cosines @ luma[strip].astype(np.float32)
        horizontals = (_matrix(_derivative(self._bases[1], order, self.pitch[0])) for order in across)
        fulls = (
            (narrowed @ each.T).reshape(len(vertical), self.rows, -1, self.columns) for each in horizontals
        )
        return [full[self._plane_index] / self._pixels_per_unit for full in fulls]

    def add(self, pixels: Uint8s, change: Floats, out: Uint8s) -> None:
        """Add coefficients to red, green and blue alike, round and clip."""
        down, across = self._bases
        full = np.zeros((len(down), self.rows, len(across), self.columns), np.float32)
        full[self._plane_index] = change * self._pixels_per_unit
        widened = full.reshape(-1, len(across) * self.columns) @ _matrix(across)

        def add_strip(strip: slice) -> None:
            live, cosines = _within(down, strip)
            luma = _rounded(cosines.T @ widened[live])
            out[strip] = np.clip(pixels[strip] + np.repeat(luma, 3).reshape(*luma.shape, 3), 0, 255)

        in_parallel("Writing", add_strip, self.strips)

    @property
    def strips(self) -> list[slice]:
        """Runs of the pixel rows that the blocks reach, short enough to bound memory."""
        first, last = max(0, math.floor(self.down[0])), min(self.size[1], math.ceil(self.down[1]))
        run = BLOCK * max(1, _STRIP_PIXELS // self.size[0] // BLOCK)
        return [slice(top, min(top + run, last)) for top in range(first, last, run)]

    @cached_property
    def _bases(self) -> tuple[Floats, Floats]:
        build = basis.lapped if self.lapped else basis.aligned
        return (
            build(self.size[1], self.rows, 1 + max(plane.down for plane in self.planes), self.down),
            build(self.size[0], self.columns, 1 + max(plane.across for plane in self.planes), self.across),
        )

    @property
    def _plane_index(self) -> tuple[list[int], slice, list[int]]:
        return [plane.down for plane in self.planes], slice(None), [plane.across for plane in self.planes]

    @property
    def _pixels_per_unit(self) -> float:
        """Coefficients are given as if every block were 8×8 pixels."""
        return math.sqrt(math.prod(self.pitch)) / BLOCK


def _rounded(luma: Floats) -> NDArray[np.int16]:
    """With an ordered dither, without which an even block could move only by whole levels."""
    height, width = luma.shape
    dither = np.tile(_BAYER, (height // 4 + 1, width // 4 + 1))[:height, :width]
    return np.floor(luma + dither).astype(np.int16)


def _matrix(cosines: Floats) -> Floats:
    return cosines.reshape(-1, cosines.shape[2])


def _within(cosines: Floats, strip: slice) -> tuple[Indices, Floats]:
    """The few cosines that reach into a strip: which they are, and their values there."""
    values = _matrix(cosines)[:, strip]
    live = np.flatnonzero(values.any(axis=1))
    return live, values[live]


def _derivative(cosines: Floats, order: int, pitch: float) -> Floats:
    """By differences that mirror the picture at its ends, so that an even picture has none."""
    for _ in range(order // 2):
        cosines = np.diff(cosines, 2, prepend=cosines[..., :1], append=cosines[..., -1:]) * np.float32(
            pitch**2
        )
    if order % 2:
        padded = np.concatenate([-cosines[..., :1], cosines, -cosines[..., -1:]], axis=2)
        cosines = (padded[..., 2:] - padded[..., :-2]) * np.float32(pitch / 2)
    return cosines
