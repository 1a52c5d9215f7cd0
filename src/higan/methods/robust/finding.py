"""Looking for either format in a picture: where a writer left it, or wherever an edit may have put it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from higan.envelope.credentials import Credential
from higan.methods.robust.canvas import layout, locating
from higan.methods.robust.canvas import reader as canvas_reader
from higan.methods.robust.luma import ORIENTATIONS, Orientation, shrunk, size_of
from higan.methods.robust.tiled import aligning
from higan.methods.robust.tiled import reader as tiled_reader
from higan.methods.robust.tiled.grids import fixed_grids, scalable_grids
from higan.methods.robust.tiled.header import Signature
from higan.pictures import Picture
from higan.pictures.grey import read_luma
from higan.work import in_order
from higan.work.arrays import Uint8s

Find = Callable[[Credential], bytes]  # a signature that was seen; calling it reads the payload

# Long sides to look for the template at. A crop's canvas is large, and one in a screenshot may be small.
_GLANCE, _LOOKS = 1024, (1600, 2600, 640)
_BAR_LEVELS = 8
_PILOTS_SIDE = 640  # as small as leaves them clear


def in_place(luma: Uint8s) -> Iterator[Find]:
    """In a stego that was at most recompressed and resized."""
    yield from _tiled(luma, tiled_reader.signatures(luma))
    if signature := canvas_reader.find(luma, layout.whole_grid(size_of(luma))):
        yield partial(canvas_reader.read, luma, signature)


def anywhere(luma: Uint8s) -> Iterator[Find]:
    """In one that was also cropped, turned or screenshotted. The likeliest places come first."""
    sides = dict.fromkeys(min(side, max(luma.shape)) for side in (_GLANCE, *_LOOKS))
    first, *others = (partial(_by_template, luma, side) for side in sides)
    searches = [first, partial(_turned, luma)]
    if max(luma.shape) >= _PILOTS_SIDE:  # in less, format 1 is past reading
        searches += [partial(_tiled, luma, aligning.trimmed(luma)), *others]
        searches += [partial(_tiled, luma, aligning.framed(luma))]
    for finds in in_order("Searching the picture", lambda search: [*search()], searches):
        yield from finds


def at_a_glance(picture: Picture) -> bool:
    """Whether either format shows in any orientation, in a screenshot, or by the template in a crop."""
    luma = read_luma(picture, None if fixed_grids(picture.size) else _GLANCE * 3 // 4)
    if any(_signed_orientations(luma, picture.size, ORIENTATIONS)) or locating.sight(luma, _GLANCE):
        return True
    return _has_bars(luma) and any(anywhere(read_luma(picture)))  # too slow to spend on every photo


def _has_bars(luma: Uint8s) -> bool:
    """Lines of one colour from edge to edge, on opposite sides. A white sky makes them on one."""
    thirds = (np.array_split(np.ptp(luma, axis) <= _BAR_LEVELS, 3) for axis in (0, 1))
    return any(first.any() and last.any() for first, _, last in thirds)


def _by_template(luma: Uint8s, long_side: int) -> Iterator[Find]:
    if sighting := locating.sight(luma, long_side):
        upright = sighting.orientation.apply(luma)
        found = filter(
            None, (canvas_reader.find(upright, grid) for grid in locating.grids(sighting, size_of(upright)))
        )
        for signature in sorted(found, key=lambda each: -each.strength):
            yield partial(canvas_reader.read, upright, signature)


def _turned(luma: Uint8s) -> Iterator[Find]:
    for way in _signed_orientations(luma, size_of(luma), ORIENTATIONS[1:]):
        yield from in_place(way.apply(luma))


def _signed_orientations(
    luma: Uint8s, size: tuple[int, int], ways: list[Orientation]
) -> Iterator[Orientation]:
    """`size` is the picture's, of which `luma` may be a smaller copy unless it has fixed grids."""
    small = shrunk(luma, _PILOTS_SIDE)
    for way in ways:
        turned = np.ascontiguousarray(way.apply(small))
        whole = (0, turned.shape[1]), (0, len(turned))
        canvas = layout.whole_grid(size_of(turned), way.size(size))
        if (
            any(tiled_reader.signatures(way.apply(luma), fixed_grids(way.size(size))))
            or any(tiled_reader.signatures(turned, scalable_grids(size_of(turned), *whole)))
            or (canvas_reader.may_find(turned, canvas) and canvas_reader.find(turned, canvas))
        ):
            yield way


def _tiled(luma: Uint8s, signatures: Iterator[Signature]) -> Iterator[Find]:
    return (partial(tiled_reader.read, luma, signature) for signature in signatures)
