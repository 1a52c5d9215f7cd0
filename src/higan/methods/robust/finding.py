"""Looking for either format in a picture: where a writer left it, or wherever an edit may have put it."""

from collections.abc import Callable, Iterator
from functools import partial

from higan.envelope.credentials import Credential
from higan.methods.robust.canvas import layout, locating
from higan.methods.robust.canvas import reader as canvas_reader
from higan.methods.robust.luma import ORIENTATIONS, shrunk, size_of
from higan.methods.robust.tiled import aligning
from higan.methods.robust.tiled import reader as tiled_reader
from higan.methods.robust.tiled.grids import LONGEST_FIXED_SIDE, fixed_grids
from higan.methods.robust.tiled.header import Signature
from higan.work import track
from higan.work.arrays import Uint8s

Find = Callable[[Credential], bytes]  # a signature that was seen; calling it reads the payload

# Long sides to look for the template at. A crop's canvas is large, and one in a screenshot may be small.
_GLANCE, _LOOKS = 1024, (1600, 2600, 640)


def in_place(luma: Uint8s) -> Iterator[Find]:
    """In a stego that was at most recompressed and resized."""
    if signature := canvas_reader.find(luma, layout.whole_grid(size_of(luma))):
        yield partial(canvas_reader.read, luma, signature)
    yield from _tiled(luma, tiled_reader.signatures(luma))


def anywhere(luma: Uint8s) -> Iterator[Find]:
    """In one that was also cropped, turned or screenshotted. The likeliest places come first."""
    sides = dict.fromkeys(min(side, max(luma.shape)) for side in (_GLANCE, *_LOOKS))
    first, *others = (partial(_by_template, luma, side) for side in sides)
    searches = [first, partial(_turned, luma), partial(_tiled, luma, aligning.trimmed(luma))]
    searches += [*others, partial(_tiled, luma, aligning.framed(luma))]
    for search in track("Searching the picture", searches):
        yield from search()


def at_a_glance(luma: Uint8s) -> bool:
    """Whether either format shows in any orientation, or the template in a crop or a screenshot."""
    small = _for_pilots(luma)
    return bool(
        any(any(in_place(way.apply(small))) for way in ORIENTATIONS) or locating.sight(small, _GLANCE)
    )


def _by_template(luma: Uint8s, long_side: int) -> Iterator[Find]:
    if sighting := locating.sight(luma, long_side):
        upright = sighting.orientation.apply(luma)
        found = filter(
            None, (canvas_reader.find(upright, grid) for grid in locating.grids(sighting, size_of(upright)))
        )
        for signature in sorted(found, key=lambda each: -each.strength):
            yield partial(canvas_reader.read, upright, signature)


def _turned(luma: Uint8s) -> Iterator[Find]:
    small = _for_pilots(luma)
    for way in ORIENTATIONS[1:]:
        if any(in_place(way.apply(small))):
            yield from in_place(way.apply(luma))


def _tiled(luma: Uint8s, signatures: Iterator[Signature]) -> Iterator[Find]:
    return (partial(tiled_reader.read, luma, signature) for signature in signatures)


def _for_pilots(luma: Uint8s) -> Uint8s:
    """As small as leaves them clear, unless they may lie on JPEG's own blocks."""
    return luma if fixed_grids(size_of(luma)) else shrunk(luma, LONGEST_FIXED_SIDE + 1)
