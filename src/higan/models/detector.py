"""Running a detector over a picture of any size."""

import math
from statistics import fmean

import numpy as np

from higan.errors import InputError
from higan.models.cards import SHIPPED, Model
from higan.work import in_parallel
from higan.work.arrays import Uint8s

DEFAULT_DETECTOR = SHIPPED / "detector"
SAMPLED_SIDE = 768  # a hider changes a picture all over, so a sample of a large one is enough
SHORTEST_SIDE = 16


def mean_logit(pixels: Uint8s, detector: Model) -> float:
    """Over patches of the size that the detector trained on; at another, its padding would mislead it."""
    if min(pixels.shape[:2]) < SHORTEST_SIDE:
        raise InputError(f"a picture under {SHORTEST_SIDE} pixels a side is too small to judge")
    side = detector.card["patch"]
    tops, lefts = (_patch_starts(length, side) for length in pixels.shape[:2])

    def judge_row(top: int) -> float:
        patches = (pixels[None, top : top + side, left : left + side] for left in lefts)
        return fmean(detector.graphs["detector"](picture=patch).item() for patch in patches)

    return fmean(in_parallel("Looking", judge_row, tops))


def _patch_starts(length: int, side: int) -> list[int]:
    count = math.ceil(min(length, SAMPLED_SIDE) / side)
    return np.linspace(0, max(length - side, 0), count).astype(int).tolist()
