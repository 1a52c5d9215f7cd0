"""The formats that are read: telling them by their first bytes, and opening each with its own decoder."""

import re
import struct
from importlib import import_module
from pathlib import PurePath
from typing import BinaryIO, NamedTuple

from PIL import Image

from higan.errors import InputError, UnsupportedError

MAX_PIXELS = 120_000_000


class NotAPictureError(InputError):
    """The file is in none of the picture formats. A damaged picture never raises this."""


class Format(NamedTuple):
    signature: bytes  # a pattern for the first bytes, strict enough that no text matches
    suffixes: tuple[str, ...]
    module: str
    opener: str


# Keyed by Pillow's names. A file may carry both an AVIF and a HEIF brand, so AVIF comes first.
FORMATS = {
    "PNG": Format(rb"\x89PNG", (".png", ".apng"), "PIL.PngImagePlugin", "PngImageFile"),
    "JPEG": Format(
        rb"\xff\xd8\xff", (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), "PIL.JpegImagePlugin", "JpegImageFile"
    ),
    "WEBP": Format(rb"RIFF.{4}WEBP", (".webp",), "PIL.WebPImagePlugin", "WebPImageFile"),
    "AVIF": Format(rb"\0\0..ftyp(.{4})*avi[fs]", (".avif",), "PIL.AvifImagePlugin", "AvifImageFile"),
    "HEIF": Format(
        rb"\0\0..ftyp(he[iv][cxms]|m[is]f1)", (".heic", ".heif", ".hif"), "pillow_heif", "HeifImageFile"
    ),
    "BMP": Format(
        rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0", (".bmp",), "PIL.BmpImagePlugin", "BmpImageFile"
    ),
    "GIF": Format(rb"GIF8[79]a.*[\0-\x08\x0e-\x1f]", (".gif",), "PIL.GifImagePlugin", "GifImageFile"),
    "TIFF": Format(rb"II[*+]\0|MM\0[*+]", (".tif", ".tiff"), "PIL.TiffImagePlugin", "TiffImageFile"),
}
SUFFIXES = {suffix: name for name, entry in FORMATS.items() for suffix in entry.suffixes}
_CANVAS = {"PNG": ">16x2I", "GIF": "<6x2H"}  # the size, which an animation allocates while it is opened


def identify(stream: BinaryIO, name: str) -> str:
    """The format of a file, by its content."""
    head = stream.read(64)
    stream.seek(0)
    for file_format, entry in FORMATS.items():
        if re.match(entry.signature, head, re.DOTALL):
            return file_format
    cause = "is not a PNG, JPEG, WebP, AVIF, HEIC, BMP, GIF or TIFF picture" if head else "is empty"
    if PurePath(name).suffix.lower() in SUFFIXES:  # such as a download that failed
        raise InputError(f"{name} {cause}" + (", or its start is damaged" if head else ""))
    raise NotAPictureError(f"{name} {cause}")


def open_image(stream: BinaryIO, file_format: str, name: str) -> Image.Image:
    """Read the header alone. Pillow's own `open` would try other decoders, and has a lower limit."""
    entry = FORMATS[file_format]
    try:
        module = import_module(entry.module)
    except ImportError:
        raise InputError(f"{name} is a HEIC picture, which needs the extra: pip install '.[heic]'") from None

    if file_format == "AVIF":
        check_avif(f"{name} is an AVIF picture")
    if layout := _CANVAS.get(file_format):
        check_size(struct.unpack_from(layout, stream.read(24)), name)
        stream.seek(0)
    image = getattr(module, entry.opener)(stream)
    check_size(image.size, name)
    return image


def check_avif(need: str) -> None:
    from PIL import AvifImagePlugin

    if not AvifImagePlugin.SUPPORTED:
        raise UnsupportedError(f"{need}, and this build of Pillow has no AVIF support")


def check_size(size: tuple[int, ...], name: str) -> None:
    width, height = size
    if width * height > MAX_PIXELS:
        raise InputError(f"{name} is {width}×{height}, over the limit of {MAX_PIXELS // 10**6} megapixels")
    if width * height == 0:
        raise InputError(f"{name} has no pixels")


def is_lossy(image: Image.Image) -> bool:
    """Whether the file is known to have lost detail. For a WebP, see `is_lossy_webp`.

    HEIF and AVIF may be lossless, and only subsampled colour shows that one is not.
    """
    in_tiff = image.info.get("compression") in ("jpeg", "tiff_jpeg")
    return in_tiff or image.format in ("JPEG", "MPO") or image.info.get("chroma") in (420, 422)


def is_lossy_webp(stream: BinaryIO) -> bool:
    stream.seek(12)
    while len(chunk := stream.read(8)) == 8 and chunk[:4] not in (b"VP8 ", b"VP8L"):
        length = int.from_bytes(chunk[4:], "little")
        # A frame holds chunks of its own, after 16 bytes of place and timing.
        stream.seek(16 if chunk[:4] == b"ANMF" else length + length % 2, 1)
    return chunk[:4] == b"VP8 "
