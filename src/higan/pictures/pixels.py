"""From any Pillow mode and orientation to the 8-bit pixels that a viewer shows."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base as Tag

from higan.pictures.colour import to_rgb
from higan.pictures.picture import TURNS, Picture
from higan.work.arrays import Uint8s


def as_shown(image: Image.Image) -> Picture:
    """An image's pixels, alpha and profile. The image is loaded, and otherwise left as it is."""
    deep = is_deep(image)
    image.load()
    profile, orientation, alpha = image.info.get("icc_profile"), _orientation(image), _key_mask(image, deep)
    if image.mode.startswith(("I", "F")):
        image = _narrowed(image)
    plain = "L" if image.mode in ("1", "L", "LA", "La") else "CMYK" if image.mode == "CMYK" else "RGB"
    if alpha is None and plain != "CMYK" and image.has_transparency_data:
        image = _in_mode(image, plain + "A")
        alpha = image.getchannel("A")
    image, profile = to_rgb(_in_mode(image, plain), profile)
    upright = None if alpha is None or alpha.getextrema() == (255, 255) else _turned(alpha, orientation)
    return Picture(_turned(image, orientation), upright, profile, orientation=orientation)


def is_deep(image: Image.Image) -> bool:
    """Whether it has over 8 bits a sample. Ask before loading, which narrows colour and forgets."""
    tiles, tiff_tags = getattr(image, "tile", None), getattr(image, "tag_v2", {})
    deep_png = image.format == "PNG" and bool(tiles) and ";16" in str(tiles and tiles[0].args)
    return deep_png or image.mode.startswith(("I", "F")) or max(tiff_tags.get(Tag.BitsPerSample, (8,))) > 8


def to_levels(values: NDArray[Any]) -> Uint8s:
    """8-bit levels from floats or wide integers. Having no stated range, they get the least that fits."""
    with np.errstate(all="ignore"):
        levels = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    peak = float(levels.max())
    is_unit = values.dtype.kind == "f" and levels.mean(dtype=np.float64) < 2  # highlights may overshoot 1
    white = 1 if is_unit else 255 if peak < 256 else max(peak, 65535)
    np.clip(levels, 0, white, out=levels)
    levels *= 255 / white
    return np.rint(levels, out=levels).astype(np.uint8)


def _turned(image: Image.Image, orientation: int) -> Uint8s:
    image = image.transpose(TURNS[orientation]) if orientation in TURNS else image
    width, height = image.size
    array = np.empty((height, width, 3) if image.mode == "RGB" else (height, width), np.uint8)
    step = 2**18 // width + 1  # in bands, because Pillow holds two more copies of whatever it hands over
    for top in range(0, height, step):
        array[top : top + step] = np.asarray(image.crop((0, top, width, min(top + step, height))))
    return array


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)  # `convert` would copy


def _orientation(image: Image.Image) -> int:
    # Viewers show a picture whose EXIF is damaged. Pillow's `exif_transpose` rewrites the EXIF, and fails.
    with suppress(Exception):
        if (orientation := image.getexif().get(Tag.Orientation)) in TURNS:
            return int(orientation)
    return 1


def _narrowed(image: Image.Image) -> Image.Image:
    """8-bit grey from deeper grey, which Pillow's own conversion would clip to white."""
    values, tiff_tags = np.asarray(image), getattr(image, "tag_v2", {})
    if image.mode.startswith("I;16"):
        # The top bits, as Pillow takes them from 16-bit colour. A TIFF may fill only 12 of the 16.
        grey = (values >> (tiff_tags.get(Tag.BitsPerSample, (16,))[0] - 8)).astype(np.uint8)
    else:
        grey = to_levels(values)
    return Image.fromarray(255 - grey if tiff_tags.get(Tag.PhotometricInterpretation) == 0 else grey)


def _key_mask(image: Image.Image, deep: bool) -> Image.Image | None:
    """The alpha for one transparent colour of 16 bits, which Pillow's own conversion cannot match."""
    key = image.info.get("transparency")
    if key is None or not (deep or (image.mode == "RGB" and np.max(key) > 255)):
        return None
    key = np.right_shift(key, 8) if image.mode == "RGB" else key
    return Image.fromarray((np.atleast_3d(np.asarray(image)) != key).any(axis=2) * np.uint8(255))
