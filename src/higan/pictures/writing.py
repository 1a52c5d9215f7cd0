"""The one way out: a `Picture` becomes a file's bytes, with no metadata but its colour profile."""

import os
import zlib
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


_WRITERS = {
    # Noisy low bits leave no repeats to find, so a search for them costs time and saves nothing.
    "PNG": Writer({"compress_type": zlib.Z_RLE}),
    # Without `exact`, the encoder rewrites the colour under transparent pixels.
    "WEBP": Writer({"lossless": True, "exact": True, "method": 0, "quality": 0}, longest_side=16383),
    "BMP": Writer({}, alpha=False, profile=False),
    "TIFF": Writer({}),
    "JPEG": Writer({"subsampling": "4:4:4"}, alpha=False, longest_side=65500),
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


def check_fits(format: str, size: tuple[int, int]) -> None:
    longest = _WRITERS[format].longest_side
    if max(size) > longest:
        raise OutputError(
            f"{format} holds at most {longest} pixels a side, not {size[0]}×{size[1]}; use .png"
        )


def encode_picture(picture: Picture, format: str, *, quality: int = 95) -> bytes:
    """A file that holds every opaque pixel exactly, unless it is a JPEG, whose `quality` is 1 to 100.

    A format without alpha gets the picture over white. One without profiles gets the same values under
    none, since converting would erase a secret: call `to_srgb` before hiding.
    """
    check_fits(format, picture.size)
    writer = _WRITERS[format]
    if not writer.alpha:
        picture = picture.flattened()
    profile = picture.profile if writer.profile else None
    image = _as_grey(picture) if profile is None and is_grey(picture.pixels) else picture.to_image()
    options = writer.options | ({"quality": quality} if format == "JPEG" else {})
    import_module(FORMATS[format].module)  # else Pillow loads all its plugins to find this one
    buffer = BytesIO()
    image.save(buffer, format, icc_profile=profile, **options)
    return buffer.getvalue()


def _as_grey(picture: Picture) -> Image.Image:
    grey = picture.pixels[..., 0]
    return Image.fromarray(grey if picture.alpha is None else np.dstack([grey, picture.alpha]))
