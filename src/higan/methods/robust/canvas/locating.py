"""Finding the canvas by its template, in a picture that was cropped, scaled, turned or set among others."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from higan.methods.robust.canvas import layout
from higan.methods.robust.canvas.template import WAVES, phasors, waves_along
from higan.methods.robust.grid import Grid
from higan.methods.robust.lattice import climb
from higan.methods.robust.luma import ORIENTATIONS, Orientation, blurred, shrunk
from higan.work.arrays import Floats, Uint8s

_SMALLEST_CANVAS = 440  # pixels; the finest wave needs over two of them a cycle
_LARGEST_CANVAS = 3.5  # in the picture's long sides
_PEAK_CAP = 6  # times the nearby power, so that a fence or lines of text do not pass for a template
_SCALE_THRESHOLD = 1.42  # the waves' mean power, where noise has 1
_PLACE_THRESHOLD = 0.55  # the waves' agreement in phase, of 1; noise passes in under one picture in a billion
_PLACES = 720  # along a canvas
_TILES = 12  # along the picture


class Sighting(NamedTuple):
    """Lengths are in the pixels of `detail`, which lies as the canvas does."""

    orientation: Orientation
    detail: Floats
    side: float
    corner: tuple[float, float]  # top and left, give or take whole sides


def sight(luma: Uint8s, long_side: int) -> Sighting | None:
    """Look at the picture at this size, which finds canvases from 440 of its pixels up."""
    small = shrunk(luma, long_side)
    if min(small.shape) < 32 or _LARGEST_CANVAS * max(small.shape) <= _SMALLEST_CANVAS:
        return None
    detail = _detail(small)
    for side in _likely_sides(detail):
        if sighting := _place(detail, side):
            return sighting
    return None


def grids(sighting: Sighting, size: tuple[int, int]) -> list[Grid]:
    """Each place where the canvas may lie in the upright picture of that size."""
    spans = []
    for start, side, seen, pixels in zip(*_refined(sighting), sighting.detail.shape, size[::-1], strict=True):
        starts = np.arange(start % side - side, seen, side).tolist()
        within = [each for each in starts if min(each + side, seen) - max(each, 0) > 0.1 * min(side, seen)]
        spans.append([(each * pixels / seen, float(each + side) * pixels / seen) for each in within])
    return [layout.grid_at(size, across, down) for down, across in product(*spans)]


def _detail(luma: Uint8s) -> Floats:
    """Fine detail at an even strength, so that busy parts do not drown the calm ones."""
    values = luma.astype(np.float32)
    values -= blurred(values, 4)
    return values / (blurred(np.abs(values), 4) + np.float32(0.5))


def _likely_sides(detail: Floats) -> Iterator[float]:
    shape = [-(-side // 128) * 192 for side in detail.shape]  # padded, so that no peak falls between bins
    magnitude = np.abs(np.fft.rfft2(detail, shape, norm="ortho"))  # unscaled, it runs in double precision
    nearby = blurred(magnitude, 16)
    longest = _LARGEST_CANVAS * max(detail.shape)
    steps = math.ceil(math.log(longest / _SMALLEST_CANVAS) * 1.2 * max(detail.shape))
    sides = np.geomspace(_SMALLEST_CANVAS, longest, steps)
    waves = WAVES * np.sign(WAVES[:, 1:])  # the half of the spectrum that a real transform keeps
    bins = tuple(
        np.rint(np.outer(length / sides, each)).astype(np.intp)
        for length, each in zip(shape, waves.T, strict=True)
    )
    power = (magnitude[bins] / (nearby[bins] + 1e-9)) ** 2 * (np.pi / 4)
    scores = np.minimum(power, _PEAK_CAP).mean(axis=1)
    for _ in range(3):
        best = int(scores.argmax())
        if scores[best] < _SCALE_THRESHOLD:
            return
        near = slice(max(0, best - 4), best + 5)
        yield float(np.average(sides[near], weights=(scores[near] - 1).clip(0) ** 4))
        scores[max(0, best - 10) : best + 11] = 0


def _place(detail: Floats, side: float) -> Sighting | None:
    """The orientation and the corner at which the waves' phases agree, if there is one."""
    frequencies = np.union1d(WAVES, -WAVES)
    # About the picture's centre, turning the picture only turns the spectrum.
    down, across = (waves_along(-frequencies, _centred(length) / side) for length in detail.shape)
    spectrum = (down.real @ detail + 1j * (down.imag @ detail)) @ across.T
    rows, columns = (waves_along(each, np.arange(_PLACES) / _PLACES) for each in WAVES.T)
    for orientation in ORIENTATIONS:
        seen = orientation.apply(spectrum)[tuple(np.searchsorted(frequencies, WAVES.T))]
        agreement = np.exp(1j * np.angle(seen)).astype(np.complex64) * phasors().conj()
        weighed = rows.T * agreement
        scores = np.hstack([weighed.real, -weighed.imag]) @ np.vstack([columns.real, columns.imag])
        if scores.max() > _PLACE_THRESHOLD * len(WAVES):
            turned = orientation.apply(detail)
            top, left = (
                np.divide(turned.shape, 2) + np.array(divmod(scores.argmax(), _PLACES)) * side / _PLACES
            )
            return Sighting(orientation, turned, side, (top, left))
    return None


def _refined(sighting: Sighting) -> tuple[np.ndarray, np.ndarray]:
    """The canvas's corner and sides, down and across. A resize rounds the two sides differently."""
    _, detail, side, corner = sighting
    y, x = (_centred(length) / side for length in detail.shape)
    centre = (np.divide(detail.shape, 2) - corner) / side  # the picture's, on the canvas
    down, across = waves_along(-WAVES[:, 0], y + centre[0]), waves_along(-WAVES[:, 1], x + centre[1])
    rows, columns = (np.array_split(np.arange(length), _TILES) for length in detail.shape)
    bands = np.stack([down[:, band] @ detail[band] * across for band in rows])
    tiles = np.add.reduceat(bands, [band[0] for band in columns], axis=2)  # [row, wave, column]
    tiles *= phasors().conj()[:, None] / np.abs(tiles).mean(axis=(0, 2), keepdims=True) ** 2
    tiles *= tiles.real.mean(axis=1, keepdims=True).clip(0)  # tiles without the template drop out
    tile_y, tile_x = (
        np.array([y[band].mean() for band in rows]),
        np.array([x[band].mean() for band in columns]),
    )
    v, u = 2 * np.pi * WAVES.T[:, None, :, None]
    slopes = np.stack(np.broadcast_arrays(v, u, v * tile_y[:, None, None], u * tile_x)).reshape(4, -1)
    shifts, stretches = climb(tiles.ravel(), slopes).reshape(2, 2)
    sides = side / (1 - stretches.astype(float))
    return np.divide(detail.shape, 2) - (centre - shifts) * sides, sides


def _centred(length: int) -> np.ndarray:
    return np.arange(length) - (length - 1) / 2
