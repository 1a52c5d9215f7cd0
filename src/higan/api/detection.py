"""Scoring a picture with a trained steganalyser (docs/steganalysis.md)."""

import math
import secrets
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from higan.api.hiding import reveal
from higan.envelope.keys import KEY_BYTES
from higan.errors import DamagedError, InputError, NothingFoundError
from higan.models import SHIPPED, Model, load_model
from higan.pictures import Picture, Source, read_picture
from higan.work import in_parallel
from higan.work.arrays import Uint8s

DEFAULT_MODEL = SHIPPED / "detector"
SAMPLED_SIDE = 768  # a hider changes a picture all over, so a sample of a large one is enough
SHORTEST_SIDE = 16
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
    detector, seen = load_model(model or DEFAULT_MODEL, "detector"), read_picture(picture)
    if model is None and _bears_a_mark(seen):
        return Detection(1.0)
    pixels = seen.flattened().pixels
    score = (1 + math.tanh(mean_logit(pixels, detector) / 2)) / 2
    share = replaced_share(pixels) if model is None else 0
    return Detection(max(score, share / (share + FLAGGED_SHARE)))


def _bears_a_mark(picture: Picture) -> bool:
    """`neural` and `robust` have public marks: under any key, they say more than "nothing found"."""
    try:
        reveal(picture, key=secrets.token_bytes(KEY_BYTES))
    except (NothingFoundError, DamagedError) as failure:
        return type(failure) is not NothingFoundError
    return True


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


def mean_logit(pixels: Uint8s, detector: Model) -> float:
    """Over patches of the size that the detector trained on; at another, its padding would mislead it."""
    if min(pixels.shape[:2]) < SHORTEST_SIDE:
        raise InputError(f"a picture under {SHORTEST_SIDE} pixels a side is too small to judge")
    recipe = detector.card["stages"][-1]["recipe"]
    side = recipe["crop"] or recipe["patch"] or recipe["size"]
    tops, lefts = (_patch_starts(length, side) for length in pixels.shape[:2])

    def judge_row(top: int) -> float:
        patches = (pixels[None, top : top + side, left : left + side] for left in lefts)
        return fmean(detector.graphs["detector"](picture=patch).item() for patch in patches)

    return fmean(in_parallel("Looking", judge_row, tops))


def _patch_starts(length: int, side: int) -> list[int]:
    count = math.ceil(min(length, SAMPLED_SIDE) / side)
    return np.linspace(0, max(length - side, 0), count).astype(int).tolist()
