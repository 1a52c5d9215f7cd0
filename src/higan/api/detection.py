"""Scoring a picture with a trained steganalyser (docs/steganalysis.md)."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from higan.methods import METHODS, load_method
from higan.models import load_model
from higan.models.detector import DEFAULT_DETECTOR, SAMPLED_SIDE, mean_logit
from higan.pictures import Source, read_picture
from higan.work.arrays import Uint8s

LOUDEST_VOTE = 64
FLAGGED_SHARE = 0.2  # of lowest bits replaced


@dataclass(frozen=True)
class Detection:
    score: float  # 0…1; higher is more like a stego

    @property
    def flagged(self) -> bool:
        return self.score > 0.5

    @property
    def verdict(self) -> str:
        """Never "clean": a quiet method, or one that the detector has not met, gets past it."""
        return "flagged" if self.flagged else "not flagged"


def detect(picture: Source, *, model: str | Path | None = None) -> Detection:
    """How much `picture` looks like a stego. With `model`, that network alone decides."""
    detector, seen = load_model(model or DEFAULT_DETECTOR, "detector"), read_picture(picture)
    if model is None and any(load_method(name).has_signature(seen) for name in METHODS):
        return Detection(1.0)
    pixels = seen.flattened().pixels
    score = (1 + math.tanh(mean_logit(pixels, detector) / 2)) / 2
    share = replaced_share(pixels) if model is None else 0
    return Detection(max(score, share / (share + FLAGGED_SHARE)))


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
    counts = (samples > 1) & (samples < 254) & (np.abs(votes) < LOUDEST_VOTE)
    weights = counts / (5 + neighbours.var(0))
    if not (total := weights.sum()):
        return 0.0
    share = (weights * votes).sum() / total
    error = np.sqrt(np.square(weights * (votes - share)).sum()) / total
    # Replacing fills both levels of a pair. A table's odd paper and even rules vote alike, but do not.
    pairs = np.bincount(pixels[rows].ravel(), minlength=256).reshape(-1, 2)
    return float(np.clip(share - 3 * error, 0, 2 * pairs.min(1).sum() / pairs.sum()))
