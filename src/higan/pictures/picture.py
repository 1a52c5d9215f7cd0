"""A picture in memory, as every method sees it."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from higan.work.arrays import Mask, Uint8s


@dataclass(frozen=True, eq=False)
class Picture:
    """8-bit pixels, the way up that a viewer shows them."""

    pixels: Uint8s = field(repr=False)  # [height, width, 3]; a grey picture has three equal channels
    alpha: Uint8s | None = field(default=None, repr=False)  # [height, width]; None if all is opaque
    profile: bytes | None = field(default=None, repr=False)  # the pixels' RGB ICC profile; None for sRGB
    file_format: str | None = None  # Pillow's name for what it was decoded from, such as "JPEG"
    lossy: bool = False  # it was decoded from a lossy file
    source: bytes | None = field(default=None, repr=False)  # the file, while the pixels are still its own
    notices: tuple[str, ...] = ()  # what reading it left out, for the user

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def opaque(self) -> Mask | None:
        """The pixels that may carry, or None if all may. Optimisers rewrite the colour of the rest."""
        return None if self.alpha is None else self.alpha == 255

    def with_pixels(self, pixels: Uint8s) -> "Picture":
        """New pixels under the same alpha and profile."""
        return Picture(pixels, self.alpha, self.profile)

    def flattened(self) -> "Picture":
        """The picture over white."""
        if self.alpha is None:
            return self
        white = Image.new("RGB", self.size, "white")
        white.paste(Image.fromarray(self.pixels), mask=Image.fromarray(self.alpha))
        return replace(self, pixels=np.asarray(white), alpha=None, source=None)

    def resized(self, size: tuple[int, int]) -> "Picture":
        if size == self.size:
            return self
        resized = np.asarray(self.to_image().resize(size, Image.Resampling.LANCZOS))
        alpha = None if self.alpha is None else resized[..., 3]
        return Picture(np.ascontiguousarray(resized[..., :3]), alpha, self.profile)

    def to_image(self) -> Image.Image:
        """An RGB or RGBA Pillow image that carries the profile."""
        image = Image.fromarray(self.pixels)
        if self.alpha is not None:
            image.putalpha(Image.fromarray(self.alpha))
        if self.profile:
            image.info["icc_profile"] = self.profile
        return image
