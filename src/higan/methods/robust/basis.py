"""Cosines along one side of a picture. Each builder gives [frequency, block, pixel], orthonormal."""

import numpy as np

from higan.work.arrays import Floats

BLOCK = 8  # JPEG's block, in pixels


def aligned(pixels: int, blocks: int, frequencies: int) -> Floats:
    """JPEG's own DCT, so that each coefficient meets one quantiser and its error is bounded."""
    cosines = _cosines(np.arange(frequencies), (np.arange(BLOCK) + 0.5) / BLOCK) / np.sqrt(BLOCK)
    basis = np.zeros((frequencies, blocks, pixels), np.float32)
    for block in range(blocks):
        basis[:, block, block * BLOCK : (block + 1) * BLOCK] = cosines
    return basis


def lapped(pixels: int, blocks: int, frequencies: int) -> Floats:
    """Cosines under overlapping sine windows (Malvar 1990), sampled at the pixels' centres.

    They stretch with the picture, so resizing leaves the coefficients, and they draw no block edges.
    """
    position = (np.arange(pixels) + 0.5) * blocks / pixels
    basis = np.zeros((frequencies, blocks, pixels), np.float32)
    for block in range(blocks):
        first, last = block == 0, block == blocks - 1
        span = slice(*np.searchsorted(position, [block - 0.5, block + 1.5]))
        within = position[span] - block  # −0.5 to 1.5
        edge = np.clip(within, 0.5 if first else -0.5, 0.5 if last else 1.5)  # no fade at the picture's ends
        window = np.sin(np.pi / 2 * (edge + 0.5))
        # Whole half-waves in the last block make it even at the picture's end, as the first is at the start.
        half_waves = np.arange(frequencies) + (0 if last else 0.5)
        basis[:, block, span] = window * _cosines(half_waves, within) * np.sqrt(blocks / pixels)
    return basis


def _cosines(half_waves: np.ndarray, position: np.ndarray) -> np.ndarray:
    gain = np.where(half_waves == 0, 1, np.sqrt(2))
    return gain[:, None] * np.cos(np.pi * np.outer(half_waves, position))
