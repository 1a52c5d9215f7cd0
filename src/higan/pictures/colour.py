"""ICC colour profiles. Like a viewer, we ignore one that is damaged or does not suit its pixels."""

from dataclasses import replace
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from higan.pictures.picture import Picture

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

# Pillow refuses a PNG with a longer profile, so a stego that kept one could not be opened.
MAX_PROFILE_BYTES = 1_000_000

_SPACES = {"RGB": b"RGB ", "L": b"GRAY", "CMYK": b"CMYK"}


def to_srgb(picture: Picture) -> Picture:
    """The same look without a profile. Colours outside sRGB are clipped."""
    if picture.profile is None:
        return picture
    transform = _transform(picture.profile, "RGB")
    if transform is None:
        return replace(picture, profile=None)
    pixels = np.asarray(transform.apply(Image.fromarray(picture.pixels)))
    return replace(picture, pixels=pixels, profile=None, source=None)


def to_rgb(image: Image.Image, profile: object) -> tuple[Image.Image, bytes | None]:
    """An RGB image from an RGB, L or CMYK one, and the profile that still describes it."""
    if isinstance(profile, bytes) and profile[16:20] == _SPACES[image.mode] and profile[36:40] == b"acsp":
        if image.mode == "RGB" and len(profile) <= MAX_PROFILE_BYTES:
            return image, profile
        if transform := _transform(profile, image.mode):
            if image.mode != "L":
                return transform.apply(image), None
            # One curve for all three channels keeps a grey picture exactly grey.
            image = image.point(np.asarray(transform.apply(_probe("L")))[0, :, 1].tolist())
    return image if image.mode == "RGB" else image.convert("RGB"), None


def _transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """The way to sRGB, or None if the profile is unusable or is sRGB in all but rounding."""
    from PIL import ImageCms

    # Print has no true black; without compensation its shadows turn grey on a screen.
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
    try:
        transform = ImageCms.buildTransform(
            BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags
        )
    except ImageCms.PyCMSError:
        return None
    probe = _probe(mode)
    change = np.asarray(transform.apply(probe), np.int16) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None


def _probe(mode: str) -> Image.Image:
    """One row: every grey level, or a lattice through the colour cube."""
    if mode == "L":
        return Image.fromarray(np.arange(256, dtype=np.uint8)[None])
    lattice = np.indices((16, 16, 16), np.uint8).reshape(3, -1).T * 17
    return Image.fromarray(lattice[None]).convert(mode)
