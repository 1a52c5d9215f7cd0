"""A picture as cells of 256 pixels, each holding 192 bytes in the two low bits of its samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.work.arrays import Indices, Mask, Uint8s

SIDE = 16
PIXELS = SIDE**2
CELL_BYTES = PIXELS * 3 * 2 // 8

# For each byte, its four pairs of bits, the highest first, as four bytes of one word.
_PAIRS = (np.arange(256)[:, None] >> [6, 4, 2, 0] & 3).astype(np.uint8).view("<u4").ravel()


class Cells:
    """16 × 16 squares row by row, then the right and bottom margins cut into runs of 256 pixels."""

    def __init__(self, height: int, width: int) -> None:
        self.rows, self.columns = height // SIDE, width // SIDE
        self.squares = self.rows * self.columns
        right = np.mgrid[: self.rows * SIDE, self.columns * SIDE : width]
        bottom = np.mgrid[self.rows * SIDE : height, :width].swapaxes(1, 2)  # by columns, so runs are compact
        margin = np.concatenate([right.reshape(2, -1), bottom.reshape(2, -1)], axis=1)
        runs = margin.shape[1] // PIXELS
        self.margin = margin[:, : runs * PIXELS].reshape(2, runs, PIXELS)  # y and x
        self.count = self.squares + runs

    def usable(self, opaque: Mask | None) -> Indices:
        """The numbers of the wholly opaque cells."""
        numbers = np.arange(self.count)
        return numbers if opaque is None else numbers[self.take(opaque[..., None], numbers).all(axis=1)]

    def take(self, image: NDArray[Any], numbers: Indices) -> NDArray[Any]:
        """[cells, 256 × channels] from [height, width, channels]. `numbers` ascend."""
        squares, runs = self._places(numbers)
        samples = PIXELS * image.shape[2]
        return np.concatenate(
            [self._grid(image)[squares].reshape(-1, samples), image[runs].reshape(-1, samples)]
        )

    def put(self, image: NDArray[Any], numbers: Indices, samples: NDArray[Any]) -> None:
        squares, runs = self._places(numbers)
        self._grid(image)[squares] = samples[: len(squares[0])].reshape(-1, SIDE, SIDE, 3)
        image[runs] = samples[len(squares[0]) :].reshape(-1, PIXELS, 3)

    def read(self, pixels: Uint8s, numbers: Indices) -> Uint8s:
        """[cells, 192]: what they hold."""
        return _low_bytes(self.take(pixels, numbers))

    def openings(self, pixels: Uint8s) -> Uint8s:
        """[cells, 6]: what every cell holds in its first 8 pixels."""
        squares, runs = self._grid(pixels)[:, :, 0, :8], pixels[*self.margin[..., :8]]
        return _low_bytes(np.concatenate([squares.reshape(-1, 24), runs.reshape(-1, 24)]))

    def _places(self, numbers: Indices) -> tuple[tuple[Indices, Indices], tuple[Indices, Indices]]:
        squares, runs = np.split(numbers, [np.searchsorted(numbers, self.squares)])
        y, x = self.margin[:, runs - self.squares]
        return np.divmod(squares, max(self.columns, 1)), (y, x)

    def _grid(self, image: NDArray[Any]) -> NDArray[Any]:
        whole = image[: self.rows * SIDE, : self.columns * SIDE]
        return whole.reshape(self.rows, SIDE, self.columns, SIDE, image.shape[2]).swapaxes(1, 2)


def low_bits(contents: Uint8s) -> Uint8s:
    """[cells, 768] values in 0…3 from [cells, 192] bytes."""
    return _PAIRS[contents].view(np.uint8)


def _low_bytes(samples: Uint8s) -> Uint8s:
    """It works in place."""
    words = np.ascontiguousarray(samples).view("<u4")
    words &= 0x03030303
    words *= 0x40100401  # gathers the four pairs of bits in the top byte
    return (words >> 24).astype(np.uint8)
