"""A picture in memory, as every method sees it."""

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image, ImageFilter

from higan.work.arrays import Mask, Uint8s

# By EXIF orientation: what makes the stored pixels upright.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
WHITE = 255


@dataclass(frozen=True, eq=False)
class Picture:
    """8-bit pixels, the way up that a viewer shows them."""

    pixels: Uint8s = field(repr=False)  # [height, width, 3]; a grey picture has three equal channels
    alpha: Uint8s | None = field(default=None, repr=False)  # [height, width]; None if all is opaque
    profile: bytes | None = field(default=None, repr=False)  # the pixels' RGB ICC profile; None for sRGB
    file_format: str | None = None  # Pillow's name for what it was decoded from, such as "JPEG"
    lossy: bool = False  # it was decoded from a lossy file
    source: bytes | None = field(default=None, repr=False)  # the file, while the pixels are still its own
    orientation: int = 1  # that file's EXIF orientation, which has been applied
    metadata: dict[str, bytes] | None = field(default=None, repr=False)  # None unless it is to be kept
    left_out: str | None = None  # what the file has and these pixels lack, such as "several frames or pages"
    notices: tuple[str, ...] = ()

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def jpeg_file(self) -> bytes | None:
        """The JPEG that these pixels are the decoding of, if it is at hand."""
        return self.source if self.file_format == "JPEG" else None

    @property
    def opaque(self) -> Mask | None:
        """The pixels that may carry, or None if all may. Optimisers rewrite the colour of the rest."""
        return None if self.alpha is None else self.alpha == 255

    def with_pixels(self, pixels: Uint8s) -> "Picture":
        """New pixels under the same alpha, profile and metadata."""
        return Picture(pixels, self.alpha, self.profile, metadata=self.metadata)

    def turned(self, orientation: int) -> "Picture":
        """A view of the pixels, as that EXIF orientation would show them."""

        def turn(plane: Uint8s) -> Uint8s:
            down, across = [(1, 1), (1, -1), (-1, -1), (-1, 1)][(orientation - 1) % 4]
            return (plane.swapaxes(0, 1) if orientation > 4 else plane)[::down, ::across]

        return Picture(turn(self.pixels), None if self.alpha is None else turn(self.alpha), self.profile)

    def erased(self) -> "Picture":
        """Without the colours under fully transparent pixels, which its owner believes gone."""
        if self.alpha is None:
            return self
        return replace(self, pixels=self.pixels * (self.alpha > 0)[..., None], source=None)

    def flattened(self, backdrop: int = WHITE) -> "Picture":
        """The picture over a grey level."""
        if self.alpha is None:
            return self
        image = Image.new("RGB", self.size, (backdrop,) * 3)
        image.paste(Image.fromarray(self.pixels), mask=Image.fromarray(self.alpha))
        return replace(self, pixels=np.asarray(image), alpha=None, source=None)

    def backdrop(self) -> int:
        """White, unless the picture's outlines would vanish on it; then black or grey."""
        if self.alpha is None:
            return WHITE
        near_clear = np.asarray(Image.fromarray(self.alpha).filter(ImageFilter.BoxBlur(1))) < 255
        outline = near_clear & (self.alpha > 0)
        colours, weights = self.pixels[outline].astype(np.int16), self.alpha[outline]
        tolerated = 0.05 * weights.sum()
        return min(
            (WHITE, 0, 128),
            key=lambda level: max(weights[np.abs(colours - level).max(axis=1) < 48].sum(), tolerated),
        )

    def resized(self, size: tuple[int, int]) -> "Picture":
        if size == self.size:
            return self
        resized = np.asarray(self.to_image().resize(size, Image.Resampling.LANCZOS))
        alpha = None if self.alpha is None else resized[..., 3]
        return Picture(np.ascontiguousarray(resized[..., :3]), alpha, self.profile, metadata=self.metadata)

    def to_image(self) -> Image.Image:
        """An RGB or RGBA Pillow image that carries the profile."""
        image = Image.fromarray(self.pixels)
        if self.alpha is not None:
            image.putalpha(Image.fromarray(self.alpha))
        if self.profile:
            image.info["icc_profile"] = self.profile
        return image
