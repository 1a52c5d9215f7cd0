"""A JPEG cover, scaled as anyone might export it, and the rounding errors that this leaves to the writer."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from higan.methods.stealth.pixels.steps import Steps
from higan.pictures import Picture
from higan.work import in_parallel

LONG_SIDES = (
    *(32, 48, 64, 96, 128, 160, 200, 256, 320, 400, 480, 512, 640, 800, 1024, 1080, 1280, 1600, 1920, 2048),
    *(2560, 3000, 3840, 4096, 5120, 6000, 7680, 8192, 10000, 12000, 16000),
)
MAX_SCALE = 0.96  # nearer to 1, whole areas are copied almost as they were
_LEVEL = 250  # errors are counted in 250ths of a level, to fit an int8
_MIN_COST = 0.02  # of a full step's: even a tie is not free where the picture is smooth


def export_size(size: tuple[int, int]) -> tuple[int, int]:
    """The largest usual size that is clearly smaller."""
    most = MAX_SCALE * max(size)
    side = max((side for side in LONG_SIDES if side <= most), default=most)
    width, height = (max(round(length * side / max(size)), 1) for length in size)
    return width, height


class Export:
    """Pillow's Lanczos resize, pixel for pixel. It scales and rounds the rows, then the columns."""

    def __init__(self, cover: Picture) -> None:
        self.size = export_size(cover.size)
        self._narrowed: list[Image.Image] = []
        if cover.alpha is not None:  # Pillow weighs the colours by it, and rounds twice more
            self.picture = cover.resized(self.size)
            return
        pixels = np.empty((*self.size[::-1], 3), np.uint8)

        def scale(channel: int) -> Image.Image:
            plane = Image.fromarray(np.ascontiguousarray(cover.pixels[..., channel]))
            narrowed = plane.resize((self.size[0], plane.height), Image.Resampling.LANCZOS)
            pixels[..., channel] = np.asarray(narrowed.resize(self.size, Image.Resampling.LANCZOS))
            return narrowed

        self._narrowed = in_parallel("Scaling", scale, range(3))
        self.picture = cover.with_pixels(pixels)

    @property
    def has_errors(self) -> bool:
        return bool(self._narrowed)

    def informed(self, steps: Steps) -> Steps:
        """Steps that round green the other way, as if the exact pixel had been a little brighter or darker.

        The shift is twice green's distance from the tie, so its error keeps its size. Red and blue follow
        only if that shift takes them past their own ties, which leaves the colours' differences natural.
        """
        red, green, blue = in_parallel("Scaling", self._errors, range(3))
        directions, size = np.sign(green), np.abs(green)
        shifts = _LEVEL - 2 * size.astype(np.int16)
        follows = steps.follows.copy()
        for channel, errors in ((0, red), (2, blue)):
            follows[..., channel] &= directions * errors + shifts >= _LEVEL // 2
        costs = steps.costs * (shifts + np.float32(_MIN_COST * _LEVEL))
        return Steps(costs, follows, directions=directions)

    def _errors(self, channel: int) -> NDArray[np.int8]:
        """[height, width]: the exact values less the rounded ones."""
        exact = np.array(self._narrowed[channel].convert("F").resize(self.size, Image.Resampling.LANCZOS))
        exact.clip(0, 255, out=exact)
        exact -= self.picture.pixels[..., channel]
        exact *= _LEVEL
        return np.rint(exact, out=exact).astype(np.int8)
