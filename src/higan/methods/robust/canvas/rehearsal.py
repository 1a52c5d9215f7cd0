"""Sending a draft stego through real encoders, to learn how much of it arrives."""

from dataclasses import dataclass

import numpy as np

from higan.coding.correction import information
from higan.methods.robust.canvas import codes, layout, reader
from higan.methods.robust.canvas.plans import Plan
from higan.methods.robust.luma import luma_of
from higan.pictures import Picture
from higan.pictures.channel import Channel, through
from higan.work.arrays import Uint8s

DRAFT_SIDE = 1600  # a larger cover is rehearsed at this size
# The harshest promised chains: for most of a picture, and for its smooth parts.
RESIZING = Channel(quality=70, long_side=1080, resample=None), Channel(quality=50)
FADING = (Channel(quality=30),)
_MIN_STRENGTH = 100  # of the pilots
_YIELD_CEILINGS = (1, 3), (0.66, 0.79)  # against the mean level, since WebP fades the lightest grain most


@dataclass(frozen=True)
class Yields:
    """The bits that arrive for each one written."""

    header: float = 0
    body: float = 0

    def header_margin(self, plan: Plan) -> float:
        """How many times over the header arrives. The code needs about 1.5."""
        sites = np.mean(plan.compensations > 0) * plan.form.header_sites
        return float(self.header * sites / (8 * plan.form.header_bytes))

    def room(self, plan: Plan) -> int:
        """The bytes of envelope that the body holds."""
        assert plan.levels is not None
        arriving = min(self.body, np.interp(plan.levels[plan.levels > 0].mean(), *_YIELD_CEILINGS))
        return codes.body_room(plan.body.bit_count, float(arriving))


def shortest_side(long_side: int) -> int:
    """How far down a full stego may be scaled."""
    return min(800, long_side * 4 // 5)


def rehearse_full(draft: Uint8s, plan: Plan) -> Yields:
    """`RESIZING` scales a small draft little or not at all, so that gets a second chain."""
    chains: list[tuple[Channel, ...]] = [RESIZING]
    if max(draft.shape) < DRAFT_SIDE:
        chains.append((Channel(quality=80, long_side=shortest_side(max(draft.shape)), resample=None),))
    each = [rehearse(draft, plan, chain) for chain in chains]
    return Yields(min(yields.header for yields in each), min(yields.body for yields in each))


def rehearse(draft: Uint8s, plan: Plan, chain: tuple[Channel, ...]) -> Yields:
    """`draft` carries an empty envelope."""
    received = through(chain, Picture(draft))
    luma = luma_of(received.pixels)
    signature = reader.find(luma, layout.whole_grid(received.size))
    signature = signature and reader.mended(luma, signature)
    if not signature or signature.form != plan.form or signature.strength < _MIN_STRENGTH:
        return Yields()
    _, header, *bodies = plan.parts(b"")
    header_yield = information(signature.header_llrs, header.bits) / int(
        np.count_nonzero(header.compensation)
    )
    llrs = None if plan.levels is None else next(reader.body_readings(luma, signature, plan.levels), None)
    return Yields(header_yield, 0 if llrs is None else information(llrs, bodies[0].bits) / llrs.size)
