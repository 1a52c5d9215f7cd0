"""`stealth` in a lossless file's pixels."""

import math

from higan.envelope.credentials import Credential
from higan.errors import CapacityError
from higan.methods.base import Options, Written, in_any_turn
from higan.methods.stealth.carrier import QuietCarrier
from higan.methods.stealth.pixels import message, sites
from higan.methods.stealth.pixels.costs import FLAT_COST, corrections, followers, hill_costs
from higan.models import SHIPPED, load_model
from higan.pictures import Picture, encode_picture
from higan.work.arrays import Floats

DEFAULT_MODEL = SHIPPED / "costs"
QUIET_RATE = 0.45  # bits a pixel; the default for a picture

_FLAT_SHARE = 0.05  # of the changes; more than this on flat colour gets a notice


class PixelCarrier(QuietCarrier):
    def __init__(self, cover: Picture, options: Options) -> None:
        self.given_size, self.options = cover.size, options
        self.notices: tuple[str, ...] = ()
        if cover.file_format == "JPEG":
            # A decoded JPEG's blocks fit its quantisation table, and any ±1 change shows as a misfit.
            width, height = (max(side * 63 // 64, 1) for side in cover.size)
            cover = cover.resized((width, height))
            self.notices = (f"the JPEG cover was scaled to {width}×{height} to erase its block grid",)
        self.cover, self.pixels = cover, sites.opaque_pixels(cover)  # [count, 3]
        if len(self.pixels) < sites.MIN_PIXELS:
            has = f"{len(self.pixels):,} {'pixels' if cover.alpha is None else 'opaque pixels'}"
            raise CapacityError(
                f"the cover is too small: it has {has}, and stealth needs {sites.MIN_PIXELS:,}"
            )
        self.max_bytes = message.room(self.pixels)
        self.set_limits(self.bytes_at(QUIET_RATE), self.max_bytes)

    def write(self, payload: bytes, credential: Credential) -> Written:
        cover, pixels, notices = self.cover, self.pixels, list(self.notices)

        def carrying(plane: Floats) -> Floats:
            return sites.select(plane.reshape(-1, 1), cover.opaque).ravel()

        costs, polarities = carrying(hill_costs(cover.pixels)), None
        flat = costs > FLAT_COST
        if message.is_light(payload, len(pixels)):
            model = load_model(self.options.model or DEFAULT_MODEL, "costs")
            factors, polarities = map(carrying, corrections(cover.pixels, model))
            costs *= factors
        elif self.options.model:
            notices.append(
                f"the model was not used: learned costs end at {message.TOGETHER_RATE} bits a pixel"
            )
        follows = sites.select(followers(cover.pixels).reshape(-1, 3), cover.opaque)
        written = message.write(pixels, costs, polarities, follows, payload, credential)
        changed = written[:, sites.GREEN] != pixels[:, sites.GREEN]
        if (changed & flat).sum() > _FLAT_SHARE * changed.sum():
            notices.append(
                "some changes fell on flat colour, where they are easy to detect: a busier photo hides them"
            )
        stego = sites.replaced(cover.pixels.reshape(-1, 3), cover.opaque, written).reshape(cover.pixels.shape)
        return Written(encode_picture(cover.with_pixels(stego), self.options.format), cover, tuple(notices))

    def way_out(self, payload_bytes: int) -> str:
        count = len(self.pixels)
        reserved = 2 * sites.field_length(count)
        scale = 1.03 * math.sqrt(((count - reserved) * payload_bytes / self.max_bytes + reserved) / count)
        return "it needs a cover of about {}×{}".format(
            *(math.ceil(side * scale) for side in self.given_size)
        )

    def bytes_at(self, rate: float) -> int:
        """The payload's bytes when all that is written comes to `rate` bits a pixel."""
        return min(int(rate * len(self.pixels) / 8) - message.OVERHEAD, self.max_bytes)


prepare = PixelCarrier


def extract(stego: Picture, credential: Credential) -> bytes:
    return message.read(sites.opaque_pixels(stego), credential)


def search(stego: Picture, credential: Credential) -> bytes:
    return in_any_turn(stego, lambda turned: extract(turned, credential))
