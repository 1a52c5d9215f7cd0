"""The one channel that carries: 8-bit luma [row, column], as JPEG computes it."""

from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from higan.work.arrays import Floats, Uint8s


class Orientation(NamedTuple):
    """One of the eight ways that a picture can lie."""

    transposed: bool
    down: int  # −1 if flipped
    across: int

    def apply(self, array: np.ndarray) -> np.ndarray:
        return (array.T if self.transposed else array)[:: self.down, :: self.across]

    def size(self, size: tuple[int, int]) -> tuple[int, int]:
        return size[::-1] if self.transposed else size


ORIENTATIONS = [Orientation(*choice) for choice in product((False, True), (1, -1), (1, -1))]  # upright first


def luma_of(pixels: Uint8s) -> Uint8s:
    return np.asarray(Image.fromarray(pixels).convert("L"))


def size_of(luma: np.ndarray) -> tuple[int, int]:
    """Width and height."""
    return luma.shape[1], luma.shape[0]


def shrunk(luma: Uint8s, long_side: int) -> Uint8s:
    """Scaled down, and never up."""
    if max(luma.shape) <= long_side:
        return luma
    width, height = (max(1, round(side * long_side / max(luma.shape))) for side in size_of(luma))
    return np.asarray(Image.fromarray(luma).resize((width, height), Image.Resampling.HAMMING, reducing_gap=1))


def blurred(values: Floats, radius: int) -> Floats:
    """The mean within about `radius` places."""
    small = Image.fromarray(values).reduce(radius)
    box = 0, 0, values.shape[1] / radius, values.shape[0] / radius
    return np.asarray(small.resize(size_of(values), Image.Resampling.BILINEAR, box))


def cells(values: np.ndarray, side: int) -> np.ndarray:
    """[row, column, place] for each whole square of `side` by `side` places."""
    rows, columns = values.shape[0] // side, values.shape[1] // side
    squares = values[: rows * side, : columns * side].reshape(rows, side, columns, side)
    return squares.swapaxes(1, 2).reshape(rows, columns, side * side)
