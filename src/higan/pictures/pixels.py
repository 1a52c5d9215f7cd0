"""From any Pillow mode and orientation to the 8-bit pixels that a viewer shows."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base as Tag

from higan.pictures.colour import to_rgb
from higan.pictures.picture import Picture
from higan.work.arrays import Uint8s

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def as_shown(image: Image.Image) -> Picture:
    """An image's pixels, alpha and profile. The image is loaded, and otherwise left as it is."""
    tiles = getattr(image, "tile", None)
    stored_as = tiles[0][3] if tiles else None  # Pillow's raw mode, which loading forgets
    image.load()
    profile, turn, alpha = image.info.get("icc_profile"), _turn(image), _key_mask(image, stored_as)
    if image.mode.startswith(("I", "F")):
        image = _narrowed(image)
    plain = "L" if image.mode in ("1", "L", "LA", "La") else "CMYK" if image.mode == "CMYK" else "RGB"
    if alpha is None and plain != "CMYK" and image.has_transparency_data:
        image = _in_mode(image, plain + "A")
        alpha = image.getchannel("A")
    image, profile = to_rgb(_in_mode(image, plain), profile)
    if alpha is None or alpha.getextrema() == (255, 255):
        return Picture(_turned(image, turn), None, profile)
    return Picture(_turned(image, turn), _turned(alpha, turn), profile)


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


def _turned(image: Image.Image, turn: Image.Transpose | None) -> Uint8s:
    image = image if turn is None else image.transpose(turn)
    width, height = image.size
    array = np.empty((height, width, 3) if image.mode == "RGB" else (height, width), np.uint8)
    step = 2**18 // width + 1  # in bands, because Pillow holds two more copies of whatever it hands over
    for top in range(0, height, step):
        array[top : top + step] = np.asarray(image.crop((0, top, width, min(top + step, height))))
    return array


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)  # `convert` would copy


def _turn(image: Image.Image) -> Image.Transpose | None:
    # Viewers show a picture whose EXIF is damaged. Pillow's `exif_transpose` rewrites the EXIF, and fails.
    with suppress(Exception):
        return _TURNS.get(image.getexif().get(Tag.Orientation, 1))
    return None


def _narrowed(image: Image.Image) -> Image.Image:
    """8-bit grey from deeper grey, which Pillow's own conversion would clip to white."""
    values, tiff_tags = np.asarray(image), getattr(image, "tag_v2", {})
    if image.mode.startswith("I;16"):
        # The top bits, as Pillow takes them from 16-bit colour. A TIFF may fill only 12 of the 16.
        grey = (values >> (tiff_tags.get(Tag.BitsPerSample, (16,))[0] - 8)).astype(np.uint8)
    else:
        grey = to_levels(values)
    return Image.fromarray(255 - grey if tiff_tags.get(Tag.PhotometricInterpretation) == 0 else grey)


def _key_mask(image: Image.Image, stored_as: object) -> Image.Image | None:
    """The alpha for one transparent colour. Pillow scales the pixels to 8 bits, but not that colour."""
    key = image.info.get("transparency")
    if key is None or image.mode not in ("1", "L", "RGB", "I", "I;16"):
        return None
    if stored_as == "RGB;16B" or (image.mode == "RGB" and np.max(key) > 255):
        key = np.right_shift(key, 8)
    elif image.mode == "1":
        key = bool(key)
    elif stored_as in ("L;2", "L;4"):
        key *= 85 if stored_as == "L;2" else 17
    return Image.fromarray((np.atleast_3d(np.asarray(image)) != key).any(axis=2) * np.uint8(255))
