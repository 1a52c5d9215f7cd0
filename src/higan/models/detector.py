"""Running a detector over a picture of any size."""

import math
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.errors import InputError
from higan.models.cards import SHIPPED, Model
from higan.pictures import Picture
from higan.pictures.dct import to_levels
from higan.work import in_parallel

DEFAULT_DETECTOR = SHIPPED / "detector"
SAMPLED_SIDE = 768  # a hider changes a picture all over, so a sample of a large one is enough
SHORTEST_SIDE = 16
_MEAN_STEP_AT_50 = 57.625  # in libjpeg's luma table


def step_for(table: NDArray[Any]) -> float:
    """DCTR's bin width for a quality (Holub and Fridrich 2015), read from any luma table[64]."""
    return max(8 * float(table.mean()) / _MEAN_STEP_AT_50, 0.2)


def detector_input(picture: Picture, reads: str | None) -> NDArray[Any]:
    """Pixels [height, width, 3]; or for "luma", a JPEG's unrounded luma as stored, [height, width, 1].

    The luma is in units of `step_for` its table, which is about a level at quality 93.
    """
    if reads != "luma":
        return picture.flattened().pixels
    from higan.pictures.jpeg import Jpeg

    if not (jpeg := Jpeg.own(picture)):
        raise InputError("this detector reads the coefficients of JPEG files, and this picture is not one")
    luma = jpeg.components[0]
    steps = luma.table / step_for(luma.table)
    return to_levels(luma.coefficients * steps.astype(np.float32)[:, None, None])[..., None]


def mean_logit(pixels: NDArray[Any], detector: Model, sampled_side: int = SAMPLED_SIDE) -> float:
    """Over patches of the size that the detector trained on; at another, its padding would mislead it."""
    if min(pixels.shape[:2]) < SHORTEST_SIDE:
        raise InputError(f"a picture under {SHORTEST_SIDE} pixels a side is too small to judge")
    side = detector.card["patch"]
    tops, lefts = (
        _patch_starts(length, side, sampled_side, detector.multiple) for length in pixels.shape[:2]
    )

    def judge_row(top: int) -> float:
        patches = (pixels[None, top : top + side, left : left + side] for left in lefts)
        return fmean(detector.graphs["detector"](picture=patch).item() for patch in patches)

    return fmean(in_parallel("Looking", judge_row, tops))


def _patch_starts(length: int, side: int, sampled: int, multiple: int) -> list[int]:
    count = math.ceil(min(length, sampled) / side)
    return (np.linspace(0, max(length - side, 0), count).astype(int) // multiple * multiple).tolist()
