"""JPEG's transform, without its rounding."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.work import in_parallel
from higan.work.arrays import Floats, Uint8s

# [frequency, pixel], orthonormal.
BASIS = (np.cos(np.pi * np.outer(range(8), np.arange(8) + 0.5) / 8) / np.sqrt([8] + [4] * 7)[:, None]).astype(
    np.float32
)
BLOCK_BASIS = np.kron(BASIS, BASIS)  # [mode, pixel of a block]
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_STRIP_ROWS = 16  # of blocks


def by_mode(raster: NDArray[Any]) -> NDArray[Any]:
    """A view [v, u, rows, columns] of [8 × rows, 8 × columns]."""
    return raster.reshape(len(raster) // 8, 8, -1, 8).transpose(1, 3, 0, 2)


def to_levels(planes: NDArray[Any]) -> Floats:
    """The unrounded levels [height, width], around zero, of dequantised planes[64, rows, columns]."""
    _, rows, columns = planes.shape
    blocks = planes.reshape(64, -1).T.astype(np.float32) @ BLOCK_BASIS
    return blocks.reshape(rows, columns, 8, 8).swapaxes(1, 2).reshape(8 * rows, 8 * columns)


def rounding_errors(pixels: Uint8s, rounded: NDArray[Any], table: NDArray[Any]) -> Floats:
    """[64, rows, columns], in steps of ±½ at most, for the pixels' luma [8, 8, rows, columns]."""
    rows, columns = rounded.shape[2:]
    errors = np.empty((64, rows, columns), np.float32)
    transform = BLOCK_BASIS / table[:, None].astype(np.float32)

    def fill(top: int) -> None:
        part = np.s_[..., top : top + _STRIP_ROWS, :]
        plane = pixels[8 * top : 8 * (top + _STRIP_ROWS)].astype(np.float32) @ LUMA - 128
        plane = np.pad(plane, [(0, -length % 8) for length in plane.shape], "edge")
        exact = transform @ by_mode(plane).reshape(64, -1)
        errors[part] = (exact - rounded[part].reshape(64, -1)).clip(-0.5, 0.5).reshape(64, -1, columns)

    in_parallel("Encoding", fill, range(0, rows, _STRIP_ROWS))
    return errors
