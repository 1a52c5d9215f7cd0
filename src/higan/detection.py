"""Scoring a picture with a trained steganalyser (docs/steganalysis.md)."""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np

from higan.arrays import Bytes
from higan.errors import InputError
from higan.models import Model, load_model
from higan.pictures import Source, read_picture
from higan.work import in_parallel

DEFAULT_MODEL = "detector"
PATCH = 256
MOST_PATCHES_A_SIDE = 4  # a hider changes a picture all over, so a sample of a large one is enough
SHORTEST_SIDE = 16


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
    """How much `picture` looks like a stego. It needs no passphrase."""
    detector = load_model(model or DEFAULT_MODEL, "detector")
    logit = mean_logit(read_picture(picture).flattened().pixels, detector)
    return Detection((1 + math.tanh(logit / 2)) / 2)


def mean_logit(pixels: Bytes, detector: Model) -> float:
    if min(pixels.shape[:2]) < SHORTEST_SIDE:
        raise InputError(f"a picture under {SHORTEST_SIDE} pixels a side is too small to judge")

    def judge(corner: tuple[int, ...]) -> float:
        top, left = corner
        return float(
            detector.graphs["detector"](picture=pixels[None, top : top + PATCH, left : left + PATCH])[0]
        )

    return fmean(in_parallel("Looking", judge, list(product(*map(_patch_starts, pixels.shape[:2])))))


def _patch_starts(length: int) -> list[int]:
    count = min(math.ceil(length / PATCH), MOST_PATCHES_A_SIDE)
    return np.linspace(0, max(length - PATCH, 0), count).astype(int).tolist()
