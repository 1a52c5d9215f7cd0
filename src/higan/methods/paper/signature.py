"""Telling the shipped model's stegos, which have no header, by the patterns on which their secret rides."""

import numpy as np

from higan.models import load_model
from higan.models.detector import DEFAULT_DETECTOR, SAMPLED_SIDE, SHORTEST_SIDE, mean_logit
from higan.work.arrays import Uint8s

_FAINTEST = 0.4  # levels; a black secret leaves about 0.6, and a scanner up to 0.3


def may_be_stego(pixels: Uint8s) -> bool:
    """The detector misses a dark secret, and a few pixels show no pattern."""
    return min(pixels.shape[:2]) < SHORTEST_SIDE or _is_modulated(pixels) or _is_flagged(pixels)


def is_stego(pixels: Uint8s) -> bool:
    """Dithering makes patterns too, so both must agree."""
    return min(pixels.shape[:2]) >= SHORTEST_SIDE and _is_modulated(pixels) and _is_flagged(pixels)


def _is_flagged(pixels: Uint8s) -> bool:
    return mean_logit(pixels, load_model(DEFAULT_DETECTOR, "detector")) > 0


def _is_modulated(pixels: Uint8s) -> bool:
    """Whether the chroma holds a checkerboard or stripes of period 2, past what noise would."""
    top, left = (max(side - SAMPLED_SIDE // 2, 0) // 2 for side in pixels.shape[:2])
    red, green, blue = pixels[top:, left:][: SAMPLED_SIDE // 2, : SAMPLED_SIDE // 2].astype(np.float32).T
    board = _demodulated(_demodulated((red + blue) / 2 - green).T) / 1.5
    patterns = board, _demodulated(red - blue) / 2, _demodulated((red - blue).T) / 2
    return sum(max(abs(p.mean()) - 3 * p.std() / np.sqrt(p.size), 0) for p in patterns) > _FAINTEST


def _demodulated(plane: np.ndarray) -> np.ndarray:
    """The amplitude of rows that alternate. A second difference ignores gradients."""
    return np.diff(plane, 2, axis=0) / 4 * (1 - 2 * (np.arange(len(plane) - 2) % 2))[:, None]
