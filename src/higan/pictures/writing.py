"""The one way out: a `Picture` becomes a file's bytes."""

import os
from dataclasses import replace
from importlib import import_module
from io import BytesIO
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from higan.errors import OutputError, UsageError
from higan.files import FilePath, shown
from higan.pictures.colour import to_srgb
from higan.pictures.formats import FORMATS, MAX_PIXELS, SUFFIXES
from higan.pictures.picture import Picture
from higan.work.arrays import is_grey


class Writer(NamedTuple):
    options: dict[str, Any]
    alpha: bool = True
    profile: bool = True
    longest_side: int = MAX_PIXELS


_JPEG_SEGMENT_BYTES = 65504  # less its name
_WRITERS = {
    "PNG": Writer({}),  # Pillow's defaults, so that the file does not stand out
    # Without `exact`, the encoder rewrites the colour under transparent pixels.
    "WEBP": Writer({"lossless": True, "exact": True, "method": 0, "quality": 0}, longest_side=16383),
    "BMP": Writer({}, alpha=False, profile=False),
    "TIFF": Writer({}),
    "JPEG": Writer({"quality": 95, "subsampling": "4:2:0"}, alpha=False, longest_side=65500),
}


def output_format(path_or_suffix: FilePath) -> str:
    """Pillow's name for the format that "out.PNG", ".png" or "png" asks for."""
    extension = PurePath(os.fspath(path_or_suffix)).name.rpartition(".")[2]
    file_format = SUFFIXES.get("." + extension.lower())
    if file_format is None or file_format not in _WRITERS:
        raise UsageError(
            f"cannot write a picture as {shown(path_or_suffix)}; use .png, .webp, .bmp, .tiff or .jpg"
        )
    return file_format


def fitted_to(format: str, picture: Picture) -> Picture:
    """Whatever the format would do to the pixels must happen before they carry. Mostly that is nothing."""
    if picture.profile and not _WRITERS[format].profile:
        picture = to_srgb(picture)
    if picture.alpha is not None and not _WRITERS[format].alpha:
        notice = f"{format} has no transparency, so the cover was put over white"
        picture = replace(picture.flattened(), notices=(*picture.notices, notice))
    return picture


def keeps_alpha(format: str) -> bool:
    return _WRITERS[format].alpha


def check_fits(format: str, size: tuple[int, int]) -> None:
    longest = _WRITERS[format].longest_side
    if max(size) > longest:
        raise OutputError(
            f"{format} holds at most {longest} pixels a side, not {size[0]}×{size[1]}; use .png"
        )


def encode_picture(picture: Picture, format: str, **options: Any) -> bytes:
    """A file that holds every opaque pixel exactly, unless it is a JPEG. `options` go to Pillow.

    A format without alpha gets the picture over white. One without profiles gets the same values under
    none, since converting would erase a secret: call `to_srgb` before hiding.
    """
    check_fits(format, picture.size)
    writer = _WRITERS[format]
    if not writer.alpha:
        picture = picture.flattened()
    profile = picture.profile if writer.profile else None
    image = _as_grey(picture) if profile is None and is_grey(picture.pixels) else picture.to_image()
    import_module(FORMATS[format].module)  # else Pillow loads all its plugins to find this one
    buffer, metadata = BytesIO(), _metadata_options(picture.metadata or {}, format)
    image.save(buffer, format, icc_profile=profile, **writer.options | metadata | options)
    return buffer.getvalue()


def _metadata_options(metadata: dict[str, bytes], format: str) -> dict[str, Any]:
    if format == "JPEG" and any(len(data) > _JPEG_SEGMENT_BYTES for data in metadata.values()):
        raise OutputError("the cover's metadata is too long for a JPEG: leave it out, or use .png")
    if format != "PNG" or "xmp" not in metadata:
        return metadata
    from PIL.PngImagePlugin import PngInfo

    chunks = PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", metadata["xmp"])
    return metadata | {"pnginfo": chunks}


def _as_grey(picture: Picture) -> Image.Image:
    grey = picture.pixels[..., 0]
    return Image.fromarray(grey if picture.alpha is None else np.dstack([grey, picture.alpha]))
