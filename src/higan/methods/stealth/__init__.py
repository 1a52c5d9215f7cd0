"""`stealth`: exact bytes, written as ±1 changes where they are hardest to detect (docs/stealth.md)."""

import math
from numbers import Real

from higan.envelope import payload
from higan.envelope.keys import Credential
from higan.errors import CapacityError, HiganError, UsageError
from higan.methods.base import Capacity, File, Options, Read, Secret, Written
from higan.methods.stealth import carrier, message
from higan.methods.stealth.costs import FLAT_COST, corrections, followers, hill_costs
from higan.models import SHIPPED, load_model
from higan.pictures import Picture
from higan.work.arrays import Floats, Uint8s

DEFAULT_MODEL = SHIPPED / "costs"
QUIET_RATE = 0.45  # bits a pixel; the default for a picture
MAX_RATE = 4

_FLAT_SHARE = 0.05  # of the changes; more than this on flat colour gets a notice
_NAME_BYTES = 64  # what `capacity` sets aside for a file's name
_FILE_OVERHEAD = payload.FILE_OVERHEAD + _NAME_BYTES


def hide(cover: Picture, secret: Secret, credential: Credential, options: Options) -> Written:
    rate = checked_rate(options.rate)
    given_size = cover.size
    cover, pixels, notices = _prepare(cover)
    room = message.room(pixels)
    if isinstance(secret, File):
        data = payload.pack_file(secret)
        if len(data) > room:
            raise CapacityError(_too_large(secret, len(data), room, len(pixels), given_size))
    else:
        budget = _budget(pixels, rate)
        packed = _pack_picture(secret, min(budget, room))
        data = packed.data
        notices += packed.notices
    if len(data) > _budget(pixels, QUIET_RATE):
        used = 8 * (len(data) + message.OVERHEAD) / len(pixels)
        notices += (
            f"the secret takes {used:.2f} bits a pixel, past the quiet rate of {QUIET_RATE}: "
            "a larger cover would make it harder to detect",
        )
    pixels, remarks = _write(cover, pixels, data, credential, options)
    notices += remarks
    pixels = carrier.replaced(cover.pixels.reshape(-1, 3), cover.opaque, pixels)

    def holds_secret(stego: Picture) -> bool:
        try:
            return message.read(carrier.opaque_pixels(stego), credential) == data
        except HiganError:
            return False

    return Written(cover.with_pixels(pixels.reshape(cover.pixels.shape)), cover, holds_secret, notices)


def reveal(stego: Picture, credential: Credential, options: Options) -> Read:
    return Read(payload.unpack(message.read(carrier.opaque_pixels(stego), credential)))


def capacity(cover: Picture) -> Capacity:
    _, pixels, _ = _prepare(cover)
    most = max(message.room(pixels) - _FILE_OVERHEAD, 0)
    quiet = max(min(_budget(pixels, QUIET_RATE) - _FILE_OVERHEAD, most), 0)
    return Capacity(f"a file of {most:,} bytes ({quiet:,} at the quiet rate), or a picture", most, quiet)


def checked_rate(rate: object) -> float:
    if rate is None:
        return QUIET_RATE
    if isinstance(rate, bool) or not isinstance(rate, Real) or not (rate <= MAX_RATE and float(rate) > 0):
        raise UsageError(f"the rate is a number of bits a pixel, above 0 and at most {MAX_RATE}")
    return float(rate)


def _prepare(cover: Picture) -> tuple[Picture, Uint8s, tuple[str, ...]]:
    """The cover to write on, its carrying pixels [count, 3], and notices."""
    notices: tuple[str, ...] = ()
    if cover.file_format == "JPEG":
        # A decoded JPEG's blocks fit its quantisation table, and any ±1 change shows as a misfit.
        width, height = (max(side * 63 // 64, 1) for side in cover.size)
        cover = cover.resized((width, height))
        notices = (f"the JPEG cover was scaled to {width}×{height} to erase its block grid",)
    pixels = carrier.opaque_pixels(cover)
    if len(pixels) < carrier.MIN_PIXELS:
        kind = "pixels" if cover.alpha is None else "opaque pixels"
        raise CapacityError(
            f"the cover is too small: it has {len(pixels):,} {kind}, and stealth needs {carrier.MIN_PIXELS:,}"
        )
    return cover, pixels, notices


def _write(
    cover: Picture, pixels: Uint8s, data: bytes, credential: Credential, options: Options
) -> tuple[Uint8s, tuple[str, ...]]:
    """The carrying pixels with the data in them, and notices."""

    def carrying(plane: Floats) -> Floats:
        return carrier.select(plane.reshape(-1, 1), cover.opaque).ravel()

    notices: tuple[str, ...] = ()
    costs, polarities = carrying(hill_costs(cover.pixels)), None
    flat = costs > FLAT_COST
    if message.is_light(data, len(pixels)):
        model = load_model(options.model or DEFAULT_MODEL, "costs")
        factors, polarities = map(carrying, corrections(cover.pixels, model))
        costs *= factors
    elif options.model:
        notices += (f"the model was not used: learned costs end at {message.TOGETHER_RATE} bits a pixel",)
    follows = carrier.select(followers(cover.pixels).reshape(-1, 3), cover.opaque)
    written = message.write(pixels, costs, polarities, follows, data, credential.fresh_keys())
    changed = written[:, carrier.GREEN] != pixels[:, carrier.GREEN]
    if (changed & flat).sum() > _FLAT_SHARE * changed.sum():
        notices += (
            "some changes fell on flat colour, where they are easy to detect: a busier photo hides them",
        )
    return written, notices


def _budget(pixels: Uint8s, rate: float) -> int:
    """The payload's bytes when all that is written comes to `rate` bits a pixel."""
    return int(rate * len(pixels) / 8) - message.OVERHEAD


def _pack_picture(picture: Picture, budget: int) -> payload.Packed:
    try:
        return payload.pack_picture(picture, max(budget, 0))
    except CapacityError as error:
        raise CapacityError(f"{error}; use a larger cover or a higher rate") from error


def _too_large(file: File, packed_bytes: int, room: int, carrying: int, cover_size: tuple[int, int]) -> str:
    size = f"{len(file.data):,} bytes"
    if packed_bytes < len(file.data):
        size += f" ({packed_bytes:,} compressed)"
    holds = max(room - max(_FILE_OVERHEAD, packed_bytes - len(file.data)), 0)
    reserved = 2 * carrier.field_length(carrying)
    needed = (carrying - reserved) * packed_bytes / room + reserved
    scale = 1.03 * math.sqrt(needed / carrying)
    width, height = (math.ceil(side * scale) for side in cover_size)
    return f"the file is {size} and this cover holds {holds:,}: it needs a cover of about {width}×{height}"
