"""Small pictures for the page to show."""

import base64
import math

import numpy as np

from higan.envelope.payload import Secret, SecretPicture
from higan.pictures import Picture, Upload, encode_picture, read_picture, to_srgb
from higan.pictures.metrics import amplified_residual, psnr
from higan.web.schemas import Received, StegoPreviews
from higan.work import in_parallel

LONGEST_SIDE = 1280
GAINS = (5, 10, 20)


def preview(picture: Picture) -> str:
    """Lossless, so that all that shows between cover and stego is the hiding."""
    factor = math.ceil(max(picture.size) / LONGEST_SIDE)
    small = np.asarray(picture.to_image().reduce(factor))
    alpha = None if picture.alpha is None else small[..., 3]
    data = encode_picture(Picture(np.ascontiguousarray(small[..., :3]), alpha, picture.profile), "PNG")
    return "data:image/png;base64," + base64.b64encode(data).decode()


def stego_previews(cover: Picture, stego: Picture, secret: Upload, found: Secret) -> StegoPreviews:
    def draw(view: Picture | int) -> str:
        if isinstance(view, Picture):
            return preview(view)
        # At full size: between scaled copies, most of the changes would have averaged out.
        return preview(Picture(amplified_residual(cover.pixels, stego.pixels, view)))

    views: list[Picture | int] = [cover, stego, *GAINS]
    before, after, *residuals = in_parallel("Drawing", draw, views)
    by_gain = dict(zip(GAINS, residuals, strict=True))
    return StegoPreviews(cover=before, stego=after, residuals=by_gain, received=_received(secret, found))


def _received(secret: Upload, found: Secret) -> Received:
    if not isinstance(found, SecretPicture):
        return Received(
            name=found.file_name, size=len(found.to_bytes()), width=None, height=None, psnr=None, secret=None
        )
    got = found.picture
    sent = to_srgb(read_picture(secret)).flattened().resized(got.size)
    width, height = got.size
    quality = psnr(sent.pixels, got.flattened().pixels)
    return Received(
        name=found.file_name, size=None, width=width, height=height, psnr=quality, secret=preview(got)
    )
