"""Replaced lowest bits, in the pixels."""

import math

import numpy as np

from higan.models.detector import SAMPLED_SIDE
from higan.work.arrays import Uint8s

MAX_VOTE = 64


def replaced_share(pixels: Uint8s) -> float:
    """The least share of lowest bits that were replaced, by weighted stego (Ker and Böhme 2008).

    Replacing only raises a sample to odd or lowers it to even. Grain has no such bias.
    """
    height, width, _ = pixels.shape
    rows = np.arange(1, height - 1, math.ceil(height * width / SAMPLED_SIDE**2))
    above, middle, below = (pixels[rows + step].astype(np.float32) for step in (-1, 0, 1))
    samples = middle[:, 1:-1]
    neighbours = np.stack([above[:, 1:-1], below[:, 1:-1], middle[:, :-2], middle[:, 2:]])
    votes = 2 * (samples - neighbours.mean(0)) * (2 * (samples % 2) - 1)
    # Clipping has the same bias, and the lone dots of a drawing would outvote the rest.
    counts = (samples > 1) & (samples < 254) & (np.abs(votes) < MAX_VOTE)
    weights = counts / (5 + neighbours.var(0))
    if not (total := weights.sum()):
        return 0.0
    share = (weights * votes).sum() / total
    error = np.sqrt(np.square(weights * (votes - share)).sum()) / total
    # Replacing fills both levels of a pair. A table's odd paper and even rules vote alike, but do not.
    pairs = np.bincount(pixels[rows].ravel(), minlength=256).reshape(-1, 2)
    return float(np.clip(share - 3 * error, 0, 2 * pairs.min(1).sum() / pairs.sum()))
