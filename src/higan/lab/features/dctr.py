"""DCTR (Holub and Fridrich 2015): histograms of the DCT at each of the 64 shifts of the block grid."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from higan.models.detector import step_for as step_for
from higan.pictures.dct import BASIS
from higan.work.arrays import Floats

BINS = 5  # of rounded magnitudes; the last takes all that are larger
FEATURES = 64 * 25 * BINS

# Shifts of k and 8 − k pixels mirror each other, so they share a histogram.
_MIRRORED = np.eye(5, dtype=np.float32)[:, [0, 1, 2, 3, 4, 3, 2, 1]]
_MERGED = np.kron(_MIRRORED, _MIRRORED)


def dctr(plane: Floats, step: float) -> Floats:
    """The features of unrounded levels[height, width] around zero, which start on the block grid.

    Their order is mode, shift, bin. A tile of about 256 pixels is fastest.
    """
    rows, columns = (side // 8 - 1 for side in plane.shape)
    windows = sliding_window_view(plane.astype(np.float32), 8 * columns, axis=1)[:, :8]
    across = (BASIS / np.float32(step) @ windows.copy()).reshape(len(plane), -1)  # [y, v × x]
    at_least = np.zeros((8, 8, 8, 8, BINS + 1), np.float32)  # [u, v, y shift, x shift, bin]
    at_least[..., 0] = rows * columns
    for shift in range(8):
        residuals = BASIS @ across[shift : shift + 8 * rows].reshape(rows, 8, -1)
        np.abs(residuals, out=residuals)
        for level in range(1, BINS):
            counts = (residuals >= level - 0.5).view(np.uint8).sum(0, np.min_scalar_type(rows))
            at_least[:, :, shift, :, level] = np.ones(columns, np.float32) @ counts.reshape(8, 8, columns, 8)
    histograms = _MERGED @ -np.diff(at_least).reshape(64, 64, BINS)
    return (histograms / histograms.sum(-1, keepdims=True)).ravel()
