"""Sending a draft stego through real encoders, to learn how much of it arrives."""

import math
from dataclasses import dataclass

import numpy as np

from higan.coding.correction import information
from higan.methods.robust.canvas import layout, reader
from higan.methods.robust.canvas.plans import Plan
from higan.methods.robust.failures import CHECK_BYTES
from higan.methods.robust.luma import luma_of
from higan.pictures import Picture
from higan.pictures.channel import Channel, through
from higan.work.arrays import Uint8s

# The harshest promised chains: for most of a picture, and for its smooth parts.
RESIZING = Channel(quality=70, long_side=1080, resample=None), Channel(quality=50)
FADING = (Channel(quality=30),)
_MIN_STRENGTH = 100  # of the pilots
_YIELD_CEILINGS = (1, 3), (0.64, 0.76)  # against the mean level, since WebP fades the lightest grain most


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
        """The bytes of envelope that the body holds. A shorter code gets less of what arrives."""
        assert plan.levels is not None
        arriving = min(self.body, np.interp(plan.levels[plan.levels > 0].mean(), *_YIELD_CEILINGS))
        bits = plan.body.bit_count
        return int(arriving * (0.84 * bits - 7 * math.sqrt(bits))) // 8 - CHECK_BYTES


def rehearse(draft: Uint8s, plan: Plan, chain: tuple[Channel, ...] = RESIZING) -> Yields:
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
