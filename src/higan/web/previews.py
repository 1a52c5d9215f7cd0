"""Small pictures and listings for the page to show."""

import base64
import math
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageChops, ImageOps

import higan
from higan.envelope.payload import File, Secret, SecretPicture, Text
from higan.files import shown
from higan.pictures import Picture, encode_picture
from higan.pictures.metrics import amplified_residual
from higan.web.answers import Contents, Entry, Received, StegoPreviews
from higan.work import in_parallel

LONGEST_SIDE = 1280
MAP_SIDE = 160  # cells; coarse enough that one change shows
GAINS = (5, 10, 20)


def preview(picture: Picture) -> str:
    """Lossless, so that all that shows between cover and stego is the hiding."""
    factor = math.ceil(max(picture.size) / LONGEST_SIDE)
    small = np.asarray(picture.to_image().reduce(factor))
    alpha = None if picture.alpha is None else small[..., 3]
    scaled = Picture(np.ascontiguousarray(small[..., :3]), alpha, picture.profile)
    return (
        "data:image/png;base64," + base64.b64encode(encode_picture(scaled, "PNG", compress_level=1)).decode()
    )


def listing(files: Mapping[str, bytes | None]) -> list[Entry]:
    return [Entry(name=shown(name), size=len(data)) for name, data in files.items() if data is not None]


def contents(secret: Secret) -> Contents:
    files = {secret.name or secret.file_name: secret.data} if isinstance(secret, File) else secret.tree or {}
    return Contents(
        kind=secret.noun, text=secret.text if isinstance(secret, Text) else None, files=listing(files)
    )


def picture_in(secret: Secret) -> Picture | None:
    return secret.picture if isinstance(secret, SecretPicture) else None


def stego_previews(hidden: higan.Hidden | higan.HiddenParts) -> StegoPreviews:
    if isinstance(hidden, higan.HiddenParts):
        return StegoPreviews(received=_received(hidden))
    cover, stego = hidden.cover, hidden.stego

    def draw(view: Picture | int) -> str:
        if isinstance(view, Picture):
            return preview(view)
        # At full size: between scaled copies, most of the changes would have averaged out.
        return preview(Picture(amplified_residual(cover.pixels, stego.pixels, view)))

    red, green, blue = ImageChops.difference(*map(Image.fromarray, (cover.pixels, stego.pixels))).split()
    change = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    views: list[Picture | int] = [cover, stego, _map(change), *GAINS]
    before, after, changes, *residuals = in_parallel("Drawing", draw, views)
    return StegoPreviews(
        received=_received(hidden),
        cover=before,
        stego=after,
        residuals=dict(zip(GAINS, residuals, strict=True)),
        changes=changes,
        changed=1 - change.histogram()[0] / math.prod(change.size),
    )


def _map(change: Image.Image) -> Picture:
    """The mean change in each cell, against the largest."""
    cells = np.asarray(change.convert("F").reduce(math.ceil(max(change.size) / MAP_SIDE)))
    levels = Image.fromarray((255 * np.sqrt(cells / (cells.max() or 1))).astype(np.uint8))
    return Picture(np.asarray(ImageOps.colorize(levels, "#061412", "#f0fffb", mid="#14a896")))


def _received(hidden: higan.Hidden | higan.HiddenParts) -> Received:
    secret, picture = hidden.received.secret, picture_in(hidden.received.secret)
    width, height = picture.size if picture else (None, None)
    return Received(
        **dict(contents(secret)),
        name=secret.file_name,
        size=None if picture else len(secret.to_bytes()),
        width=width,
        height=height,
        exact=hidden.received.exact,
        psnr=hidden.received.psnr,
        secret=preview(picture) if picture else None,
    )
