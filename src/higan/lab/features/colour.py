"""A small colour rich model: how neighbouring noise residuals occur together, within and across channels.

It follows the spatial rich model (Fridrich and Kodovský 2012) and its colour extension (Goljan, Fridrich and
Cogranne 2014), with a few of their filters.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.work.arrays import Floats, Indices, Uint8s

Plane = NDArray[np.int16]

LIMIT = 2  # a quantised residual is cut to ±LIMIT
LEVELS = 2 * LIMIT + 1


def colour_features(pixels: Uint8s) -> Floats:
    """The square roots of the co-occurrences' shares, in a square of pixels[side, side, 3]."""
    counts: list[Any] = []
    for (red, green, blue), step in _residuals(np.ascontiguousarray(pixels.transpose(2, 0, 1), np.int16)):
        # A photo's channels share their fine detail, so the differences are quiet and a change stands out.
        differences = red - green, blue - green, red - blue
        channels = [_quantised(plane, step) for plane in (red, green, blue)]
        colours = [_quantised(plane, step) for plane in differences]
        counts += [
            _along(channels[1]),
            _along(channels[0]) + _along(channels[2]),
            _along(_quantised(red + green + blue, 6 * step)),
            sum(map(_along, colours)),
            sum(_along(_quantised(plane, 2 * step)) for plane in differences[:2]),
            _count([channels[1][:, :-1], channels[1][:, 1:], colours[0][:, 1:], colours[1][:, 1:]]),
        ]
    return np.sqrt(np.concatenate([count / count.sum() for count in counts]), dtype=np.float32)


def _residuals(planes: Plane) -> Iterator[tuple[Plane, int]]:
    """Each filter's residuals [channels, turns, side, side], and their quantisation step."""
    turns = np.stack([planes, planes.transpose(0, 2, 1)], axis=1)
    for order, step in ((1, 1), (2, 1), (3, 2)):
        yield np.diff(turns, order, axis=2), step
    for order, step in ((1, 1), (2, 2), (4, 16)):
        yield np.diff(np.diff(turns, order, axis=2), order, axis=3), step


def _quantised(residual: Plane, step: int) -> Plane:
    """0…LEVELS−1, rounded alike on both sides of zero."""
    size = np.minimum((np.abs(residual) + step // 2) // step, LIMIT)
    return np.sign(residual) * size + LIMIT


def _along(levels: Plane) -> Floats:
    """Four neighbours in a column."""
    return _count([levels[:, start : levels.shape[1] - 3 + start] for start in range(4)], mirrored=True)


def _count(four: list[Plane], mirrored: bool = False) -> Floats:
    codes = ((four[0] * LEVELS + four[1]) * LEVELS + four[2]) * LEVELS + four[3]
    counts = np.bincount(codes.ravel(), minlength=LEVELS**4)
    return np.bincount(_classes(mirrored), counts).astype(np.float32)


@cache
def _classes(mirrored: bool) -> Indices:
    """A number for each code, shared with its negative and, if `mirrored`, with its reverse."""
    codes = np.arange(LEVELS**4).reshape((LEVELS,) * 4)
    least = np.minimum(codes, np.flip(codes))
    return np.unique(np.minimum(least, least.T) if mirrored else least, return_inverse=True)[1].ravel()
