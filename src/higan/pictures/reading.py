"""The one way in: a file, bytes, a Pillow image or an array becomes a `Picture`."""

import os
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from PIL import Image

from higan.errors import InputError
from higan.files import FilePath, check_length, open_input, read_file, read_stream, shown
from higan.pictures import formats
from higan.pictures.decoding import decoding
from higan.pictures.lazy import LazyPicture
from higan.pictures.picture import Picture
from higan.pictures.pixels import as_shown, is_deep
from higan.work.arrays import Uint8s


@dataclass(frozen=True)
class Upload:
    """A file's bytes in memory. The name stands in messages."""

    data: bytes = field(repr=False)
    name: str


Source: TypeAlias = FilePath | Upload | BinaryIO | Image.Image | Uint8s | Picture

_SHARED_IMAGES = threading.Lock()  # a caller's image may load lazily, which two threads cannot do at once
_PIXEL_LAYOUT_TAGS = (*range(254, 267), 273, 274, 277, 278, 279, 284, 317, *range(320, 341), 347, 700, 34675)


def read_picture(source: Source, *, metadata: bool = False, lazy: bool = False) -> Picture:
    """The picture as a viewer shows it. Pixels under an RGB profile keep their values, and the profile.

    With `metadata`, the picture keeps its EXIF and XMP, and so does any file that is made of it.
    If `lazy`, a JPEG is decoded, and may prove damaged, only when its pixels are first used.
    """
    if isinstance(source, Picture):
        return source
    if hasattr(source, "read"):
        source = uploaded(source)
    if isinstance(source, Upload):
        check_length(len(source.data), source.name)
        return _from_stream(BytesIO(source.data), shown(source.name or "the file"), metadata, lazy)
    if isinstance(source, str | os.PathLike):
        with open_input(source) as stream:
            return _from_stream(stream, shown(source), metadata, lazy)
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        name = shown(os.fsdecode(getattr(source, "filename", "")) or "the image")
        with _SHARED_IMAGES, decoding(name, "picture"):
            return _from_image(source, name, metadata)
    raise InputError(
        f"a picture is a path, an open file, a Pillow image or an array, not {type(source).__name__}"
    )


def uploaded(file: Any) -> Upload:
    """A path's or an open file's bytes."""
    if isinstance(file, str | os.PathLike):
        return Upload(read_file(file), os.fspath(file))
    name = getattr(file, "name", None)
    name = name if isinstance(name, str) else ""
    try:
        return Upload(read_stream(file, name), name)
    except (AttributeError, TypeError, ValueError, OSError):
        raise InputError(f"cannot read {shown(name or 'the file')}: it must be open in binary mode") from None


def _from_stream(stream: BinaryIO, name: str, metadata: bool, lazy: bool) -> Picture:
    file_format = formats.identify(stream, name)
    source = stream.read()
    if lazy and file_format == "JPEG" and source.endswith(b"\xff\xd9"):  # else it may be cut short
        with decoding(name, file_format):
            image = formats.open_image(BytesIO(source), file_format, name)
            if image.mode == "RGB":
                return _undecoded(image, source, name, metadata)
    return _decoded(source, file_format, name, metadata)


def _undecoded(image: Image.Image, source: bytes, name: str, metadata: bool) -> Picture:
    stand_in = Image.new("RGB", (1, 1))
    stand_in.info = image.info
    known = replace(_from_image(stand_in, name, metadata), file_format="JPEG", lossy=True, source=source)
    width, height = image.size
    size = (height, width) if known.orientation > 4 else (width, height)
    return LazyPicture.of(known, size, lambda: _decoded(source, "JPEG", name, metadata=False))


def _decoded(source: bytes, file_format: str, name: str, metadata: bool) -> Picture:
    stream = BytesIO(source)
    with decoding(name, file_format):
        image = None
        if file_format == "TIFF":
            from higan.pictures.tiff import inspect_tiff

            image = inspect_tiff(stream, name)
        picture = _from_image(image or formats.open_image(stream, file_format, name), name, metadata)
        lossy = formats.is_lossy_webp(stream) if file_format == "WEBP" else picture.lossy
        left_out = picture.left_out or ("more than 8 bits a sample" if image else None)
        return replace(picture, lossy=lossy, left_out=left_out, source=source)


def _from_array(array: Uint8s) -> Picture:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise InputError(f"a picture array is uint8 H×W, H×W×3 or H×W×4, not {array.dtype} {array.shape}")
    formats.check_size((array.shape[1], array.shape[0]), "the array")
    return as_shown(Image.fromarray(array))


def _from_image(image: Image.Image, name: str, metadata: bool) -> Picture:
    formats.check_size(image.size, name)
    file_format = "JPEG" if image.format == "MPO" else image.format
    # A phone's further frames are previews, depth maps and gain maps, which nobody misses.
    several = file_format not in ("JPEG", "HEIF") and getattr(image, "is_animated", False)
    used = "the first" if image.tell() == 0 else f"number {image.tell() + 1}"
    left_out = (
        "several frames or pages" if several else "more than 8 bits a sample" if is_deep(image) else None
    )
    return replace(
        as_shown(image),
        file_format=file_format,
        lossy=formats.is_lossy(image),
        metadata=_metadata(image) if metadata else None,
        left_out=left_out,
        notices=(f"{name} has {left_out}; only {used} is used",) if several else (),
    )


def _metadata(image: Image.Image) -> dict[str, bytes]:
    """EXIF and XMP for pixels that are now upright."""
    found = {}
    with suppress(Exception):  # damaged EXIF is ignored, as by a viewer
        exif = Image.Exif()
        exif.load(image.getexif().tobytes())
        for tag in _PIXEL_LAYOUT_TAGS:
            exif.pop(tag, None)
        found["exif"] = exif.tobytes() if exif else b""
    found["xmp"] = re.sub(rb'(tiff:Orientation(="|>))\d', rb"\g<1>1", image.info.get("xmp") or b"")
    return {kind: data for kind, data in found.items() if data}
