"""`stealth` in a lossless file's pixels (docs/stealth-pixels.md)."""

import math

from higan.envelope.credentials import Credential
from higan.errors import CapacityError
from higan.methods.base import Options, Written, in_any_turn
from higan.methods.stealth.carrier import QuietCarrier
from higan.methods.stealth.pixels import message, sites
from higan.methods.stealth.pixels.costs import fixed_costs
from higan.methods.stealth.pixels.export import Export
from higan.methods.stealth.pixels.history import was_jpeg
from higan.methods.stealth.pixels.limit import quiet_bits
from higan.methods.stealth.pixels.steps import Steps
from higan.models import SHIPPED, load_model
from higan.pictures import Picture, encode_picture

DEFAULT_MODEL = SHIPPED / "costs"
_FAINT_SHARE = 1 / 4  # of the quiet limit; below it the fixed costs are as safe, and far faster


class PixelCarrier(QuietCarrier):
    def __init__(self, cover: Picture, options: Options) -> None:
        self.given_size, self.options = cover.size, options
        # A decoded JPEG's blocks fit its quantisation table, and any ±1 change shows as a misfit.
        self.export = Export(cover) if cover.file_format == "JPEG" or was_jpeg(cover.pixels) else None
        self.cover = cover = self.export.picture if self.export else cover
        self.pixels = sites.opaque_pixels(cover)  # [count, 3]
        if len(self.pixels) < sites.MIN_PIXELS:
            has = f"{len(self.pixels):,} {'pixels' if cover.alpha is None else 'opaque pixels'}"
            raise CapacityError(
                f"the cover is too small: it has {has}, and stealth needs {sites.MIN_PIXELS:,}"
            )
        self.overhead = options.salt_bytes + message.OVERHEAD
        self.informed = self.export is not None and self.export.has_errors
        self.set_limits(quiet_bits(cover, self.informed) // 8 - self.overhead, message.room(self.pixels))

    def write(self, payload: bytes, credential: Credential) -> Written:
        cover, notices = self.cover, []
        if self.export:
            width, height = cover.size
            notices.append(f"the cover was scaled to {width}×{height} to erase its JPEG block grid")
        steps, light = Steps(*fixed_costs(cover.pixels)), message.is_light(payload, len(self.pixels))
        if self.options.model and (self.informed or not light):
            reason = "the scaling's rounding errors serve better" if light else "the secret is too large"
            notices.append(f"the model was not used: {reason}")
        if light:
            steps = self._refined(steps, len(payload))
        written = message.write(self.pixels, steps.within(cover.opaque), payload, credential)
        stego = sites.replaced(cover.pixels.reshape(-1, 3), cover.opaque, written).reshape(cover.pixels.shape)
        return Written(encode_picture(cover.with_pixels(stego), self.options.format), cover, tuple(notices))

    def _refined(self, steps: Steps, payload_bytes: int) -> Steps:
        if self.export and self.informed:
            return self.export.informed(steps)
        if self.options.model or payload_bytes > _FAINT_SHARE * self.picture_bytes:
            return steps.learned(self.cover.pixels, load_model(self.options.model or DEFAULT_MODEL, "costs"))
        return steps

    def way_out(self, payload_bytes: int) -> str:
        count = len(self.pixels)
        reserved = 2 * sites.field_length(count)
        scale = 1.03 * math.sqrt(((count - reserved) * payload_bytes / self.max_bytes + reserved) / count)
        return "it needs a cover of about {}×{}".format(
            *(math.ceil(side * scale) for side in self.given_size)
        )

    def bytes_at(self, rate: float) -> int:
        """The payload's bytes when all that is written comes to `rate` bits a pixel."""
        return min(int(rate * len(self.pixels) / 8) - self.overhead, self.max_bytes)


prepare = PixelCarrier


def extract(stego: Picture, credential: Credential) -> bytes:
    return message.read(sites.opaque_pixels(stego), credential)


def search(stego: Picture, credential: Credential) -> bytes:
    return in_any_turn(stego, lambda turned: extract(turned, credential))
