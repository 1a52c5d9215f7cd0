"""What Pillow misses in a TIFF: camera raw files, truncation and floating-point colour."""

import logging
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from higan.errors import InputError
from higan.pictures.formats import NotAPictureError, check_size
from higan.pictures.pixels import to_levels

_RAW_OR_DEFLATED = (1, 8, 32946)


def inspect_tiff(stream: BinaryIO, name: str) -> Image.Image | None:
    """The first page if it is floating-point colour, or None to leave the file to Pillow."""
    head = stream.read(16)
    tags = ImageFileDirectory_v2(head if head[2] == ord("+") else head[:8])  # "+" marks a BigTIFF
    stream.seek(tags.next)
    tags.load(stream)
    # A raw file's first page is only a preview, so hiding that would lose the photo.
    is_preview = tags.get(Tag.NewSubfileType) == 1 and Tag.SubIFDs in tags
    if is_preview or Tag.DNGVersion in tags or head[8:12] == b"CR\2\0":
        raise NotAPictureError(f"{name} is a camera raw file; export it as a JPEG or TIFF picture first")
    # libtiff would find this too, but prints its own complaint.
    starts = tags.get(Tag.StripOffsets) or tags[Tag.TileOffsets]
    lengths = tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts, ())
    if lengths and starts[-1] + lengths[-1] > stream.seek(0, 2):
        raise EOFError
    stream.seek(0)
    is_float = tags.get(Tag.SampleFormat, (1,))[0] == 3
    return _float_colour(stream, tags, name) if is_float and tags.get(Tag.SamplesPerPixel) in (3, 4) else None


def _float_colour(stream: BinaryIO, tags: Any, name: str) -> Image.Image:
    import tifffile

    check_size((tags[Tag.ImageWidth], tags[Tag.ImageLength]), name)
    if tags.get(Tag.Compression, 1) not in _RAW_OR_DEFLATED or tags.get(Tag.Predictor, 1) != 1:
        raise InputError(f"{name} is a floating-point TIFF in a rare encoding; save it with 8 or 16 bits")
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # it would print what we raise
    values = tifffile.imread(stream, key=0)
    image = Image.fromarray(
        to_levels(np.moveaxis(values, 0, -1) if tags.get(Tag.PlanarConfiguration) == 2 else values)
    )
    image.format = "TIFF"
    image.info["icc_profile"] = tags.get(Tag.InterColorProfile)
    image.getexif()[Tag.Orientation] = tags.get(Tag.Orientation, 1)
    return image
