"""Classical embedders that a sound detector must catch. They carry noise, so have no secret to reveal."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from higan.envelope.keys import KEY_BYTES, SALT_BYTES, Keys
from higan.lab.features import juniward
from higan.methods.stealth import blocks
from higan.methods.stealth.pixels.costs import hill_costs
from higan.pictures import Picture, encode_picture
from higan.pictures.jpeg import Jpeg


class Control(NamedTuple):
    embed: Callable[[Picture, float, Generator], bytes]  # from a cover and a rate to the stego's file
    rate: float
    format: str = "PNG"


def hill(cover: Picture, rate: float, random: Generator) -> bytes:
    """By HILL's costs (Li et al. 2014), with each channel treated as a grey picture."""
    pixels, keys = cover.pixels, Keys(random.bytes(KEY_BYTES), random.bytes(SALT_BYTES))
    costs = np.stack([hill_costs(pixels[..., [channel]]) for channel in range(3)], axis=-1)
    written, _ = blocks.write(pixels.ravel(), costs.ravel(), random.bytes(int(rate * pixels.size / 24)), keys)
    return encode_picture(Picture(written.reshape(pixels.shape)), "PNG")


def lsb(cover: Picture, rate: float, random: Generator) -> bytes:
    pixels = cover.pixels
    replaced = pixels & 0xFE | random.integers(2, size=pixels.shape, dtype=np.uint8)
    return encode_picture(Picture(np.where(random.random(pixels.shape) < rate / 3, replaced, pixels)), "PNG")


def j_uniward(cover: Picture, rate: float, random: Generator) -> bytes:
    """The rate is in bits for each non-zero AC coefficient of luma."""
    jpeg = Jpeg.of(cover)
    luma = jpeg.components[0]
    embedded = juniward.embed(luma.coefficients, luma.table.astype(np.float32), rate, random)
    luma.modes[:] = embedded.reshape(luma.modes.shape)
    return jpeg.to_bytes()


CONTROLS = {
    "hill": Control(hill, 0.45),
    "lsb": Control(lsb, 3.0),
    "juniward": Control(j_uniward, juniward.CONTROL_RATE, "JPEG"),
}
