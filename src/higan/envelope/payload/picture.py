"""A secret picture: exact if that fits its budget, else the best that AV1 makes of it."""

import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from higan.coding import av1, lossy
from higan.envelope.payload.secret import Kind, Secret
from higan.errors import CapacityError
from higan.pictures import Picture, encode_picture, keeps_alpha, output_format
from higan.pictures.decoding import OWN_LIMITS
from higan.work.arrays import is_grey

# Limits of the format, which bound what a reader allocates.
PIXEL_LIMIT = 1 << 26
SIDE_LIMIT = 16383  # WebP's limit


@dataclass(frozen=True)
class SecretPicture(Secret):
    noun = "picture"
    picture: Picture  # in sRGB

    def pack(self, budget: int) -> bytes:
        width, height = self.picture.size
        scale = min(1, SIDE_LIMIT / max(width, height), math.sqrt(PIXEL_LIMIT / (width * height)))
        picture = self.picture.resized((max(1, int(width * scale)), max(1, int(height * scale))))
        data = _pack_lossless(picture, budget) or _pack_lossy(picture, budget)
        if data is None:
            raise CapacityError(
                f"the secret picture needs more than the {max(budget, 0):,} bytes that it gets"
            )
        return data

    def to_bytes(self, format: str = "png") -> bytes:
        file_format = output_format(format)
        picture = self.picture if keeps_alpha(file_format) else self.opaque()
        return encode_picture(
            picture, file_format, **({"subsampling": "4:4:4"} if file_format == "JPEG" else {})
        )

    def facts(self) -> dict[str, object]:
        return {"kind": self.noun, "width": self.picture.size[0], "height": self.picture.size[1]}

    def opaque(self) -> Picture:
        """Over a backdrop that it shows on."""
        return self.picture.flattened(self.picture.backdrop())

    @property
    def description(self) -> str:
        return "a picture of {}×{}".format(*self.picture.size)

    @property
    def file_name(self) -> str:
        return "secret.png"


def unpack_picture(data: bytes) -> SecretPicture:
    return SecretPicture(_unpack_lossless(data) if data[0] == Kind.LOSSLESS else _unpack_lossy(data))


def _pack_lossless(picture: Picture, budget: int) -> bytes | None:
    pixels = picture.pixels
    if picture.alpha is not None:
        pixels = np.dstack([picture.erased().pixels, picture.alpha])
    # A pixel that its neighbours do not predict costs two bits or more, so most photos need no trial.
    step = max(8, len(pixels) // 64)
    rows, above = pixels[1::step], pixels[:-1:step]
    here, left, up = rows[:, 1:], rows[:, :-1], above[:, 1:]
    novel = np.all([(here != guess).any(axis=2) for guess in (left, up, left + up - above[:, :-1])], axis=0)
    if step * np.count_nonzero(novel) > 4 * budget:
        return None
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "WEBP", lossless=True, quality=25, method=2)
    data = bytes([Kind.LOSSLESS]) + file.getvalue()[20:]  # the VP8L stream, without its RIFF headers
    return data if len(data) <= budget else None


def _unpack_lossless(data: bytes) -> Picture:
    stream = data[1:]
    sides = int.from_bytes(stream[1:5], "little")
    _check_size((1 + (sides & 0x3FFF), 1 + (sides >> 14 & 0x3FFF)))
    chunk = b"WEBPVP8L" + len(stream).to_bytes(4, "little") + stream
    file = io.BytesIO(b"RIFF" + len(chunk).to_bytes(4, "little") + chunk)
    with OWN_LIMITS:
        pixels = np.asarray(Image.open(file, formats=["WEBP"]))
    return Picture(np.ascontiguousarray(pixels[..., :3]), pixels[..., 3] if pixels.shape[2] == 4 else None)


def _pack_lossy(picture: Picture, budget: int) -> bytes | None:
    colours = Image.fromarray(picture.pixels) if picture.alpha is None else _visible_colours(picture)
    if is_grey(picture.erased().pixels):
        colours = colours.getchannel(0)
    planes = [colours] if picture.alpha is None else [colours, Image.fromarray(picture.alpha)]
    room = budget - (1 if picture.alpha is None else 5)
    coded = lossy.compress(planes, room) if room > 0 else None
    if coded is None:
        return None
    if picture.alpha is None:
        return bytes([Kind.LOSSY]) + coded.planes[0]
    return bytes([Kind.LOSSY_WITH_ALPHA]) + len(coded.planes[0]).to_bytes(4, "big") + b"".join(coded.planes)


def _visible_colours(picture: Picture) -> Image.Image:
    """The colours, with those under transparent pixels replaced by a blur of the visible ones."""
    image = picture.to_image()
    coarse = image.reduce(16)  # Pillow weights each colour by its alpha
    visible = image.getchannel("A").point(lambda alpha: 255 * (alpha > 0))
    backdrop = coarse.convert("RGB").resize(image.size, Image.Resampling.BILINEAR)
    return Image.composite(image.convert("RGB"), backdrop, visible)


def _lossy_planes(data: bytes) -> list[bytes]:
    if data[0] == Kind.LOSSY:
        return [data[1:]]
    colours_end = 5 + int.from_bytes(data[1:5], "big")
    return [data[5:colours_end], data[colours_end:]]


def _unpack_lossy(data: bytes) -> Picture:
    planes = _lossy_planes(data)
    (size,) = {av1.size_of(plane) for plane in planes}  # a ValueError if they differ
    _check_size(size)
    colours, *alpha = (np.asarray(av1.decode(plane)) for plane in planes)
    return Picture(colours, np.ascontiguousarray(alpha[0][..., 0]) if alpha else None)


def _check_size(size: tuple[int, int]) -> None:
    if max(size) > SIDE_LIMIT or size[0] * size[1] > PIXEL_LIMIT:
        raise ValueError("over the limit")
