"""What a chat app or a website does to a picture, by the real resamplers and encoders."""

import io
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from higan.pictures import Picture


@dataclass(frozen=True)
class Channel:
    """Scale down to `long_side`, never up, then save and load. Alpha and metadata are lost."""

    format: str = "JPEG"  # Pillow's name
    quality: int = 75
    long_side: int | None = None
    resample: Image.Resampling | None = Image.Resampling.LANCZOS  # None: Android's bilinear, which aliases
    progressive: bool = False
    subsampling: str = "4:2:0"  # of a JPEG's colour; WEBP always has this

    def apply(self, picture: Picture) -> Picture:
        image = Image.fromarray(picture.flattened().pixels)
        if self.long_side and self.long_side < max(image.size):
            width, height = (max(1, round(side * self.long_side / max(image.size))) for side in image.size)
            image = resized(image, (width, height), self.resample)
        file = io.BytesIO()
        image.save(
            file,
            self.format,
            quality=self.quality,
            progressive=self.progressive,
            subsampling=self.subsampling,
        )
        pixels = np.asarray(Image.open(file))
        return Picture(pixels, file_format=self.format, lossy=self.format != "PNG", source=file.getvalue())


def resized(image: Image.Image, size: tuple[int, int], resample: Image.Resampling | None) -> Image.Image:
    if resample is not None:
        return image.resize(size, resample)
    scaling = image.width / size[0], 0, 0, 0, image.height / size[1], 0
    return image.transform(size, Image.Transform.AFFINE, scaling, Image.Resampling.BILINEAR)


def through(chain: Iterable[Channel], picture: Picture) -> Picture:
    for channel in chain:
        picture = channel.apply(picture)
    return picture
