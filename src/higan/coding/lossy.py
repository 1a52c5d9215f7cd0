"""The size and quality at which AV1 makes the best of a byte budget, found in few encodes."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from higan.coding import av1

# The 64 qualities that give different quantisers, and the log of a typical photo's bytes at each.
_QUALITIES = [round(level * 100 / 63) for level in range(64)]
_LOG_BYTES = np.interp(
    _QUALITIES, range(0, 101, 10), [0, 0.9, 1.5, 1.97, 2.38, 2.76, 3.14, 3.4, 3.65, 4.08, 4.85]
)
_PIVOT = 14  # below about this level, fewer pixels give a better picture than coarser ones
_PROBE_SPEED = 9  # a ninth of the time of speed 6
_SMALL, _LARGE, _HUGE = 100_000, 1_000_000, 6_000_000  # pixels; each slower speed gains about half a dB
_SMALLEST_SIDE = 16  # a picture whose long side must go below this is of no use


@dataclass(frozen=True)
class Coded:
    """Bare AV1 pictures: the colours, then the alpha if there is one."""

    planes: list[bytes]
    level: int

    def __len__(self) -> int:
        return sum(map(len, self.planes))


def compress(planes: list[Image.Image], budget: int) -> Coded | None:
    """Code planes of one size in at most `budget` bytes, or give None if nothing useful fits."""
    scaled, probe = _scale_to_pivot(planes, budget)
    if scaled is not planes and _area(planes) < min(3.3 * _area(scaled), _LARGE):
        rival = _fit(planes, budget, _PROBE_SPEED, _PIVOT // 2)
        if rival and _merit(rival, planes[0]) >= _merit(probe, planes[0]):
            scaled, probe = planes, rival
    level = _predict(probe, budget)
    if level > _PIVOT + 6:  # too far from the probe to trust, and a probe is cheap
        level = _predict(_encode(scaled, level, _PROBE_SPEED), budget)
    speed = (
        4 if _area(planes) < _SMALL else 6 if _area(scaled) < _LARGE else 8 if _area(scaled) < _HUGE else 9
    )
    return _fit(scaled, budget, speed, level)


def _scale_to_pivot(planes: list[Image.Image], budget: int) -> tuple[list[Image.Image], Coded]:
    """The planes at the size that fills the budget at the pivot, but never larger, and their probe."""
    long_side = max(planes[0].size)
    scale = math.sqrt(40 * budget / _area(planes))  # start small, at 0.2 bits a pixel
    for _ in range(4):
        scale = max(scale, _SMALLEST_SIDE / long_side)
        size = max(1, round(planes[0].width * scale)), max(1, round(planes[0].height * scale))
        scaled = planes if scale > 0.95 else [_resized(plane, size) for plane in planes]
        probe = _encode(scaled, _PIVOT, _PROBE_SPEED)
        room = budget / len(probe)
        slack = 1.12 if _area(scaled) < _LARGE else 1.5  # the level makes up the rest, and saves a probe
        if 1 / slack < room < slack or (room > 1 and scaled is planes):
            break
        scale = min(scale, 1) * room**0.7  # bytes grow about as the side to the power 1.4
    return scaled, probe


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
        if under and level < lowest and len(under) > 0.88 * budget:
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


def _resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)


def _area(planes: list[Image.Image]) -> int:
    return planes[0].width * planes[0].height
