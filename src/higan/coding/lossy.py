"""The size and quality at which AV1 makes the best of a byte budget, found in few encodes."""

import math
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from higan.coding import av1
from higan.pictures.resizing import lanczos

# The 64 qualities that give different quantisers, and the log of a typical photo's bytes at each.
_QUALITIES = [round(level * 100 / 63) for level in range(64)]
_LOG_BYTES = np.interp(
    _QUALITIES, range(0, 101, 10), [0, 0.9, 1.5, 1.97, 2.38, 2.76, 3.14, 3.4, 3.65, 4.08, 4.85]
)
_PIVOT = 14  # below about this level, fewer pixels give a better picture than coarser ones
_PROBE_SPEED = 9  # a ninth of the time of speed 6
_SMALL, _MEDIUM, _LARGE = 100_000, 250_000, 1_000_000  # pixels
_SPEEDS = {500_000: 6, _LARGE: 7, 6_000_000: 8}  # below so many pixels; each gains 0.4 dB, at twice the time
_SMALLEST_SIDE = 16  # a picture whose long side must go below this is of no use
_TILE, _MIN_TILES, _SAMPLED = 128, 4, 8  # a mosaic has at least 4 × 4 tiles, and about one pixel in 8
_SEAMS = 1.14  # what they add to a mosaic's bytes, give or take 0.08
_REDUCING_GAP = 2  # a box filter does the first part of a large reduction
_AIM = 0.98  # of the budget, since too many bytes always cost another encode

Size = tuple[int, int]


@dataclass(frozen=True)
class Coded:
    """Bare AV1 pictures: the colours, then the alpha if there is one."""

    planes: list[bytes]
    level: int

    def __len__(self) -> int:
        return sum(map(len, self.planes))


class _Sample(NamedTuple):
    """What trials encode in place of the planes at `size`: all of them, or if large a mosaic of tiles."""

    planes: list[Image.Image]
    size: Size
    share: float  # of the bytes that the whole takes


def compress(planes: list[Image.Image], budget: int) -> Coded | None:
    """Code planes of one size in at most `budget` bytes, or give None if nothing useful fits."""
    sample, probe = _sample_at_pivot(planes, budget)
    if math.prod(sample.size) >= _LARGE:
        speed, aim = _speed(sample.size), int(_AIM * sample.share * budget)
        trial = _fit(sample.planes, aim, speed, _predict(probe, aim))
        scaled = [_resized(plane, sample.size) for plane in planes]
        return _fit(scaled, budget, speed, trial.level if trial else 0)
    scaled = sample.planes
    if _area(scaled) < _area(planes) < min(3.3 * _area(scaled), _LARGE):
        rival = _fit(planes, budget, _PROBE_SPEED, _PIVOT // 2)
        if rival and _merit(rival, planes[0]) >= _merit(probe, planes[0]):
            scaled, probe = planes, rival
    level = _predict(probe, budget)
    if level > _PIVOT + 6:  # too far from the probe to trust, and a probe is cheap
        level = _predict(_encode(scaled, level, _PROBE_SPEED), budget)
    return _fit(scaled, budget, 4 if _area(planes) < _SMALL else _speed(scaled[0].size), level)


def _speed(size: Size) -> int:
    return next((speed for pixels, speed in _SPEEDS.items() if math.prod(size) < pixels), _PROBE_SPEED)


def _sample_at_pivot(planes: list[Image.Image], budget: int) -> tuple[_Sample, Coded]:
    """At the size that fills the budget at the pivot, but never larger than their own; and its probe."""
    width, height = whole = planes[0].size
    scale = math.sqrt(40 * budget / _area(planes))  # start small, at 0.2 bits a pixel
    for _ in range(4):
        scale = max(scale, _SMALLEST_SIDE / max(whole))
        size = whole if scale > 0.95 else (max(1, round(width * scale)), max(1, round(height * scale)))
        sample = _sample(planes, size)
        probe = _encode(sample.planes, _PIVOT, _PROBE_SPEED)
        room = sample.share * budget / len(probe)
        slack = 1.12 if math.prod(size) < _LARGE else 1.5  # the level makes up the rest, and saves a probe
        if 1 / slack < room < slack or (room > 1 and size == whole):
            break
        scale = min(scale, 1) * room**0.7  # bytes grow about as the side to the power 1.4
    return sample, probe


def _sample(planes: list[Image.Image], size: Size) -> _Sample:
    if math.prod(size) < _LARGE or min(size) < _TILE:
        return _Sample([_resized(plane, size) for plane in planes], size, 1)
    side = max(math.isqrt(math.prod(size) // _SAMPLED) // _TILE, _MIN_TILES)
    tile = _TILE * np.divide(planes[0].size, size)
    # A Fibonacci lattice, which favours no row or column.
    number = np.arange(side**2) + 0.5
    corners = np.floor(np.stack([number * 0.618034 % 1, number / side**2], axis=1) * (planes[0].size - tile))
    mosaics = [Image.new(plane.mode, (side * _TILE,) * 2) for plane in planes]
    for (plane, mosaic), (place, corner) in product(zip(planes, mosaics, strict=True), enumerate(corners)):
        piece = plane.resize(
            (_TILE, _TILE), Image.Resampling.LANCZOS, (*corner, *corner + tile), _REDUCING_GAP
        )
        mosaic.paste(piece, (place % side * _TILE, place // side * _TILE))
    return _Sample(mosaics, size, _SEAMS * _area(mosaics) / math.prod(size))


def _fit(planes: list[Image.Image], budget: int, speed: int, level: int) -> Coded | None:
    """The finest coding within the budget, searched from `level`."""
    under = over = None
    lowest, highest = 0, len(_QUALITIES) - 1
    while lowest <= highest:
        coded = _encode(planes, min(max(level, lowest), highest), speed)
        if len(coded) > budget:
            over, highest = coded, coded.level - 1
        else:
            under, lowest = coded, coded.level + 1
        if under and over:  # this picture's own slope is now known
            level = int(
                np.interp(math.log(budget), np.log([len(under), len(over)]), [under.level, over.level])
            )
        else:
            level = _predict(coded, budget)
        if under and len(under) > 0.88 * budget and (level < lowest or _area(planes) >= _MEDIUM):
            break
    return under


def _predict(coded: Coded, budget: int) -> int:
    """The finest level that should fit, going by one encode."""
    allowed = _LOG_BYTES[coded.level] + math.log(budget / len(coded))
    return max(0, int(np.searchsorted(_LOG_BYTES, allowed, side="right")) - 1)


def _merit(coded: Coded, original: Image.Image) -> float:
    """Quality in dB, less what a photo gains from its bytes, so that near sizes compare fairly."""
    decoded = _resized(av1.decode(coded.planes[0]).convert(original.mode), original.size)
    rows = slice(None, None, 1 + original.height // 512)
    error = np.asarray(decoded)[rows].astype(np.float32) - np.asarray(original)[rows]
    return -10 * math.log10(float(np.mean(error**2)) + 1e-3) - 4 * math.log(len(coded))


def _encode(planes: list[Image.Image], level: int, speed: int) -> Coded:
    return Coded([av1.encode(plane, _QUALITIES[level], speed) for plane in planes], level)


def _resized(image: Image.Image, size: Size) -> Image.Image:
    return lanczos(image, size, _REDUCING_GAP)


def _area(planes: list[Image.Image]) -> int:
    return planes[0].width * planes[0].height
