"""From any Pillow mode and orientation to the 8-bit pixels that a viewer shows."""

from contextlib import suppress

import numpy as np
from PIL import Image

from higan.pictures.colour import to_rgb
from higan.pictures.picture import Picture

_ORIENTATION = 0x0112
_BITS_PER_SAMPLE = 0x0102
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
    """The loaded image's pixels, alpha and profile. The image itself is left as it is."""
    profile, turn = image.info.get("icc_profile"), _turn(image)
    if image.mode.startswith(("I", "F")):
        image = _narrowed(image)
    if turn is not None:
        image = image.transpose(turn)
    plain = "L" if image.mode in ("1", "L", "LA", "La") else "CMYK" if image.mode == "CMYK" else "RGB"
    alpha = None
    if plain != "CMYK" and image.mode != "LAB" and image.has_transparency_data:
        image = _in_mode(image, plain + "A")
        channel = image.getchannel("A")
        alpha = None if channel.getextrema() == (255, 255) else np.asarray(channel)
    image, profile = to_rgb(_in_mode(image, plain), profile)
    return Picture(np.asarray(image), alpha, profile)


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)  # `convert` would copy


def _turn(image: Image.Image) -> Image.Transpose | None:
    # Viewers show a picture whose EXIF is damaged. Pillow's `exif_transpose` rewrites the EXIF, and fails.
    with suppress(Exception):
        return _TURNS.get(image.getexif().get(_ORIENTATION, 1))
    return None


def _narrowed(image: Image.Image) -> Image.Image:
    """8-bit grey from deeper grey, which Pillow's own conversion would clip to white."""
    values = np.asarray(image)
    if image.mode.startswith("I;16"):
        # The top bits, as Pillow takes them from 16-bit colour. A TIFF may fill only 12 of the 16.
        bits = getattr(image, "tag_v2", {}).get(_BITS_PER_SAMPLE, (16,))[0]
        grey = (values >> (bits - 8)).astype(np.uint8)
    else:
        # 32-bit samples state no range, so take the smallest usual one that holds them.
        values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
        peak = float(values.max())
        white = 1 if image.mode == "F" and peak < 2 else 255 if peak < 256 else max(peak, 65535)
        grey = np.rint(values.clip(0, white) * (255 / white)).astype(np.uint8)
    if "transparency" in image.info:
        return Image.fromarray(np.dstack([grey, (values != image.info["transparency"]) * np.uint8(255)]))
    return Image.fromarray(grey)
