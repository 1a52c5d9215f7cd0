"""A secret as compact bytes, and back: what `stealth` and `robust` seal (docs/format/payload.md)."""

import io
import math
import zlib
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from PIL import Image

from higan.coding import av1, lossy
from higan.errors import CapacityError, DamagedError, InputError, NewerVersionError
from higan.methods.base import File, Secret
from higan.pictures import Picture
from higan.work.arrays import is_grey

FILE_OVERHEAD = 2  # what packing adds at most to a file and its name

# Limits of the format, which bound what a reader allocates.
FILE_LIMIT = 1 << 28
NAME_LIMIT = 1024
PIXEL_LIMIT = 1 << 26
SIDE_LIMIT = 16383  # WebP's limit


class Kind(IntEnum):
    """A payload's first byte."""

    FILE = 0
    DEFLATED_FILE = 1
    LOSSLESS = 2
    LOSSY = 3
    LOSSY_WITH_ALPHA = 4


@dataclass(frozen=True)
class Packed:
    data: bytes = field(repr=False)
    notices: tuple[str, ...] = ()


def pack_file(file: File) -> bytes:
    """The file and its name, compressed if that is shorter."""
    name = (file.name or "").encode(errors="surrogatepass")
    if b"\0" in name or len(name) > NAME_LIMIT:
        raise InputError(f"a file name is at most {NAME_LIMIT} bytes and holds no null character")
    if len(file.data) > FILE_LIMIT:
        raise CapacityError(f"the file is {len(file.data):,} bytes, over the limit of {FILE_LIMIT:,}")
    record = name + b"\0" + file.data
    if _may_compress(record):
        deflated = zlib.compress(record, level=9 if len(record) < 1 << 20 else 6, wbits=-15)
        if len(deflated) < len(record):
            return bytes([Kind.DEFLATED_FILE]) + deflated
    return bytes([Kind.FILE]) + record


def pack_picture(picture: Picture, budget: int) -> Packed:
    """The best of an sRGB picture within `budget` bytes. Raises `CapacityError` if nothing useful fits."""
    width, height = picture.size
    scale = min(1, SIDE_LIMIT / max(width, height), math.sqrt(PIXEL_LIMIT / (width * height)))
    picture = picture.resized((max(1, int(width * scale)), max(1, int(height * scale))))
    data = _pack_lossless(picture, budget) or _pack_lossy(picture, budget)
    if data is None:
        raise CapacityError(
            f"the cover is too small: the secret picture needs more than its {max(budget, 0):,}-byte room"
        )
    size = picture.size if data[0] == Kind.LOSSLESS else av1.size_of(_lossy_planes(data)[0])
    if size == (width, height):
        return Packed(data)
    return Packed(data, (f"the secret was scaled from {width}×{height} to {size[0]}×{size[1]} to fit",))


def unpack(data: bytes) -> Secret:
    """The secret that `pack_file` or `pack_picture` packed."""
    if data and data[0] > max(Kind):
        raise NewerVersionError(f"this picture was made by a newer version of higan (payload kind {data[0]})")
    try:
        if data[0] in (Kind.FILE, Kind.DEFLATED_FILE):
            return _unpack_file(data)
        return _unpack_lossless(data) if data[0] == Kind.LOSSLESS else _unpack_lossy(data)
    except (ValueError, IndexError, OSError, SyntaxError, RuntimeError, EOFError, zlib.error) as error:
        raise DamagedError("the hidden data is malformed, or over a size limit") from error


def _may_compress(record: bytes) -> bool:
    """Judge a large record by 32 samples, since deflate is slow to find that it cannot help."""
    if len(record) < 1 << 20:
        return True
    sample = b"".join(record[start : start + 8192] for start in range(0, len(record), len(record) // 32))
    return len(zlib.compress(sample, level=1)) < 0.99 * len(sample)


def _unpack_file(data: bytes) -> File:
    record = data[1:]
    if data[0] == Kind.DEFLATED_FILE:
        inflater = zlib.decompressobj(wbits=-15)
        record = inflater.decompress(record, NAME_LIMIT + 1 + FILE_LIMIT)
        if not inflater.eof:
            raise ValueError("cut short, or over the limit")
    name_end = record.index(b"\0", 0, NAME_LIMIT + 1)
    return File(record[name_end + 1 :], record[:name_end].decode(errors="surrogatepass") or None)


def _pack_lossless(picture: Picture, budget: int) -> bytes | None:
    pixels = picture.pixels
    if picture.alpha is not None:
        pixels = np.dstack([pixels * (picture.alpha > 0)[..., None], picture.alpha])
    # A pixel unlike both neighbours costs two bits or more, so most photos need no trial.
    here, above = pixels[1::8], pixels[:-1:8]
    novel = (here[:, 1:] != here[:, :-1]).any(axis=2) & (here[:, 1:] != above[:, 1:]).any(axis=2)
    if 8 * np.count_nonzero(novel) > 4 * budget:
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
    pixels = np.asarray(Image.open(file, formats=["WEBP"]))
    return Picture(np.ascontiguousarray(pixels[..., :3]), pixels[..., 3] if pixels.shape[2] == 4 else None)


def _pack_lossy(picture: Picture, budget: int) -> bytes | None:
    colours = Image.fromarray(picture.pixels) if picture.alpha is None else _visible_colours(picture)
    if is_grey(np.asarray(colours)):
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
