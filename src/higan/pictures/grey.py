"""A picture's luma. A JPEG stores it, and gives it far sooner than its colours."""

from contextlib import suppress
from io import BytesIO

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import get_sampling

from higan.errors import InputError
from higan.pictures import formats
from higan.pictures.decoding import decoding
from higan.pictures.picture import TURNS, Picture
from higan.work.arrays import Uint8s


def read_luma(picture: Picture, min_long_side: int | None = None) -> Uint8s:
    """[row, column], upright. With `min_long_side` it may come scaled down, but not below that."""
    factor = max(1, max(picture.size) // min_long_side) if min_long_side else 1
    if (stored := _stored_luma(picture, factor)) is not None:
        return np.asarray(stored)
    image = Image.fromarray(picture.pixels).convert("L")
    return np.asarray(_reduced(image, factor, (0, 0, *image.size)))


def has_half_chroma(picture: Picture) -> bool:
    """Whether it is a JPEG file with one colour for two pixels or four. That is known without decoding."""
    if not picture.jpeg_file:
        return False
    return get_sampling(formats.open_image(BytesIO(picture.jpeg_file), "JPEG", "")) in (1, 2)


def _stored_luma(picture: Picture, factor: int) -> Image.Image | None:
    if picture.jpeg_file:
        with suppress(InputError), decoding("", "JPEG"):  # asking for the pixels will name the damage
            image = formats.open_image(BytesIO(picture.jpeg_file), "JPEG", "")
            width, size = image.width, (max(1, image.width // factor), max(1, image.height // factor))
            if image.mode == "RGB" and (drafted := image.draft("L", size)):
                image = _reduced(image, int(factor * drafted[1][2] / width), drafted[1])
                return image.transpose(TURNS[picture.orientation]) if picture.orientation in TURNS else image
    return None


def _reduced(image: Image.Image, factor: int, box: tuple[float, float, float, float]) -> Image.Image:
    """Exactly the `box`, since a part of a pixel at an edge would stretch the picture."""
    width, height = (max(1, round(side / max(factor, 1))) for side in box[2:])
    return image.resize((width, height), Image.Resampling.BOX, box)
