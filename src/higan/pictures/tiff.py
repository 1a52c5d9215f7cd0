"""What Pillow misses in a TIFF: camera raw files, truncation and floating-point colour."""

import zlib
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from higan.errors import InputError
from higan.pictures.formats import NotAPictureError, check_size
from higan.pictures.pixels import to_levels

_DEFLATE = (8, 32946)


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
    width, height, channels = tags[Tag.ImageWidth], tags[Tag.ImageLength], tags[Tag.SamplesPerPixel]
    check_size((width, height), name)
    compression = tags.get(Tag.Compression, 1)
    in_strips = Tag.StripOffsets in tags and tags.get(Tag.PlanarConfiguration, 1) == 1
    if not in_strips or compression not in (1, *_DEFLATE) or tags.get(Tag.Predictor) == 2:
        raise InputError(f"{name} is a floating-point TIFF in a rare layout; save it with 8 or 16 bits")
    depth = {16: 2, 32: 4, 64: 8}[tags[Tag.BitsPerSample][0]]  # bytes a sample
    step = tags.get(Tag.RowsPerStrip, height)
    values = np.empty((height, width, channels), np.float32)
    strips = zip(range(0, height, step), tags[Tag.StripOffsets], tags[Tag.StripByteCounts], strict=True)
    for top, start, length in strips:
        rows = values[top : top + step]
        stream.seek(start)
        data = stream.read(length)
        if compression in _DEFLATE:
            data = zlib.decompressobj().decompress(data, rows.size * depth)
        order = "<" if tags.prefix == b"II" else ">"
        if tags.get(Tag.Predictor) == 3:  # a row is byte planes, high first, each differenced by pixel
            steps = np.frombuffer(data, np.uint8, rows.size * depth).reshape(len(rows), -1, channels)
            planes = steps.cumsum(axis=1, dtype=np.uint8).reshape(len(rows), depth, -1)
            data, order = planes.transpose(0, 2, 1).tobytes(), ">"
        with np.errstate(all="ignore"):
            rows[:] = np.frombuffer(data, f"{order}f{depth}", rows.size).reshape(rows.shape)
    image = Image.fromarray(to_levels(values))
    image.format = "TIFF"
    image.info["icc_profile"] = tags.get(Tag.InterColorProfile)
    image.getexif()[Tag.Orientation] = tags.get(Tag.Orientation, 1)
    return image
