"""Lanczos resizing, on all cores."""

from itertools import pairwise

from PIL import Image

from higan.work import THREADS, in_parallel

_BAND_PIXELS = 1 << 21  # of the original; fewer are not worth a thread


def lanczos(image: Image.Image, size: tuple[int, int], reducing_gap: float | None = None) -> Image.Image:
    """Not Pillow's pixel for pixel: a band may take the two passes in the other order."""
    if size == image.size:
        return image
    (width, height), scale = size, image.height / size[1]
    count = min(image.width * image.height // _BAND_PIXELS, THREADS, height)
    if count < 2:
        return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=reducing_gap)
    result = Image.new(image.mode, size)

    def fill(rows: tuple[int, int]) -> None:
        top, bottom = rows
        box = 0, top * scale, image.width, min(bottom * scale, image.height)
        result.paste(
            image.resize((width, bottom - top), Image.Resampling.LANCZOS, box, reducing_gap), (0, top)
        )

    in_parallel("Scaling", fill, list(pairwise(height * band // count for band in range(count + 1))))
    return result
