"""`stealth` in a JPEG's quantised luma coefficients (docs/stealth-jpeg.md)."""

from contextlib import suppress

import numpy as np

from higan.envelope.credentials import Credential
from higan.errors import CapacityError, NothingFoundError
from higan.methods.base import Options, Written
from higan.methods.stealth.carrier import QuietCarrier
from higan.methods.stealth.jpeg import message
from higan.methods.stealth.jpeg.costs import weigh
from higan.methods.stealth.jpeg.limit import survey
from higan.methods.stealth.jpeg.sites import MIN_BLOCKS
from higan.methods.stealth.jpeg.turns import unmirrored, upright_turns
from higan.models import SHIPPED, load_model
from higan.pictures import Picture
from higan.pictures.grey import has_half_chroma
from higan.pictures.jpeg import Jpeg

DEFAULT_MODEL = SHIPPED / "jpeg-costs"
_MAX_AC = 1023  # what a file can code; no 8-bit picture passes 1020


class JpegCarrier(QuietCarrier):
    def __init__(self, cover: Picture, options: Options) -> None:
        self.cover, self.jpeg = cover, Jpeg.of(cover)
        self.luma = self.jpeg.components[0]
        block_count = self.luma.raster.size // 64
        if block_count < MIN_BLOCKS:
            raise CapacityError(
                f"the cover is too small: it has {block_count} blocks of 8×8 pixels, "
                f"and stealth in a JPEG needs {MIN_BLOCKS}"
            )
        graph = load_model(options.model or DEFAULT_MODEL, "jpeg-costs").graphs["costs"]
        quiet_bytes, self.rule = survey(self.luma, graph)
        self.set_limits(quiet_bytes - message.OVERHEAD - options.salt_bytes, message.room(block_count))

    def write(self, payload: bytes, credential: Credential) -> Written:
        modes = self.luma.modes
        if self.luma.raster.max() >= _MAX_AC or self.luma.raster.min() <= -_MAX_AC:
            for ac in (modes[0, 1:], modes[1:]):
                np.clip(ac, 1 - _MAX_AC, _MAX_AC - 1, out=ac)
        turn = upright_turns(modes)[0]
        weights = weigh(self.luma, self.jpeg.size, self.rule, turn, len(payload) / max(self.picture_bytes, 1))
        message.write(modes, turn, weights, payload, credential, self.picture_bytes)
        return Written(self.jpeg.to_bytes(), self.cover)


prepare = JpegCarrier


def extract(stego: Picture, credential: Credential) -> bytes:
    if not (jpeg := Jpeg.own(stego)):
        raise NothingFoundError("only a grey or YCbCr JPEG holds a stealth secret")
    return message.read(jpeg.components[0].modes, credential)


def search(stego: Picture, credential: Credential) -> bytes:
    """`extract` reads every perfect turn, which leaves those that keep an edge in place."""
    unit = 16 if has_half_chroma(stego) else 32  # the most pixels along a coding unit
    if any(side % unit for side in stego.size) and (jpeg := Jpeg.own(stego)):
        luma = jpeg.components[0]
        units = luma.sampling if len(jpeg.components) > 1 else (1, 1)
        columns, rows = (side // (8 * unit) * unit for side, unit in zip(jpeg.size, units, strict=True))
        for modes in unmirrored(luma.modes, (rows, columns)):
            with suppress(NothingFoundError):
                return message.read(modes, credential)
    raise NothingFoundError("nothing in any orientation")
