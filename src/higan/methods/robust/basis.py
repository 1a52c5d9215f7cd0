"""Cosines along one side of a picture. Each builder gives [frequency, block, pixel], orthonormal."""

import math

import numpy as np

from higan.work.arrays import Floats

BLOCK = 8  # JPEG's block, in pixels
Span = tuple[float, float]  # where the blocks start and stop, in pixels


def aligned(pixels: int, blocks: int, frequencies: int, span: Span) -> Floats:
    """JPEG's own DCT, so that each coefficient meets one quantiser and its error is bounded."""
    cosines = _cosines(np.arange(frequencies)[:, None], (np.arange(BLOCK) + 0.5) / BLOCK) / np.sqrt(BLOCK)
    basis = np.zeros((frequencies, blocks, pixels), np.float32)
    for block in range(blocks):
        basis[:, block, block * BLOCK : (block + 1) * BLOCK] = cosines
    return basis


def lapped(pixels: int, blocks: int, frequencies: int, span: Span) -> Floats:
    """Cosines under overlapping sine windows (Malvar 1990), sampled at the pixels' centres.

    They stretch with the picture, so resizing leaves the coefficients, and they draw no block edges.
    Where the span leaves the picture or splits a pixel, the nearest whole pixel within it stands in.
    """
    start, stop = span
    pitch = (stop - start) / blocks
    pixel = np.arange(math.floor(start), math.ceil(stop))
    covered = np.minimum(pixel + 1, stop) - np.maximum(pixel, start)
    position = (pixel + 0.5 - start) / pitch
    block = np.floor(position - 0.5).astype(np.intp) + np.array([[0], [1]])  # each pixel lies in two
    first, last = block == 0, block == blocks - 1
    within = position - block  # −0.5 to 1.5
    edge = np.clip(within, first - 0.5, 1.5 - last)  # no fade at the picture's ends
    window = np.sin(np.pi / 2 * (edge + 0.5)) * covered * ((block >= 0) & (block < blocks))
    # Whole half-waves in the last block make it even at the picture's end, as the first is at the start.
    half_waves = np.arange(frequencies)[:, None, None] + 0.5 * ~last
    values = window * _cosines(half_waves, within) / math.sqrt(pitch)
    source = pixel.clip(math.ceil(start), math.floor(stop) - 1).clip(0, pixels - 1)
    basis = np.zeros((frequencies, blocks, pixels), np.float32)
    for plane, value in zip(basis, values.astype(np.float32), strict=True):
        np.add.at(plane.ravel(), (block.clip(0, blocks - 1) * pixels + source).ravel(), value.ravel())
    return basis


def presence(pixels: int, blocks: int, span: Span) -> Floats:
    """For each lapped block, 1 if the picture holds it whole, falling to 0 as a cut eats into it."""
    pitch = (span[1] - span[0]) / blocks
    block = np.arange(blocks)

    def after(cut: float) -> np.ndarray:
        return ((block + 0.15 - cut / pitch) / np.where(block == 0, 0.15, 0.4)).clip(0, 1)

    return (after(-span[0]) * after(span[1] - pixels)[::-1]).astype(np.float32)


def _cosines(half_waves: np.ndarray, position: np.ndarray) -> np.ndarray:
    return np.where(half_waves == 0, 1, np.sqrt(2)) * np.cos(np.pi * half_waves * position)
