"""Room between a cover's extremes and 0 or 255. Whatever is clipped, now or by a JPEG decoder, is noise."""

import numpy as np
from PIL import Image

from higan.methods.robust.basis import BLOCK
from higan.methods.robust.grid import Grid
from higan.pictures import Picture
from higan.pictures.channel import Channel
from higan.work.arrays import Floats, Uint8s

# In deviations, for red, green and blue: the more a channel adds to luma, the more its clipping costs.
_FOR_GRAIN = np.array([1.2, 1.5, 0.8], np.float32)
_FOR_RIPPLES = np.array([1.5, 1.7, 1.0], np.float32)
_SCALED_BLOCK = 14  # pixels in a lapped block once a chat app has scaled the picture


def make_room(pixels: Uint8s, grid: Grid, grain: Floats, caution: float) -> Uint8s:
    """Pull the extremes inwards. `grain` [row, column] is the deviation that writing will add to a block.

    A `caution` of 0 suits most photos. Strong colours and sharp black on white need 1 or 2.
    """
    margins = grain[..., None] * _FOR_GRAIN * (1 + caution / 2)
    if caution:
        margins = np.hypot(margins, _ripples(pixels, grid) * _FOR_RIPPLES * caution)
    by_block = Image.fromarray(np.rint(margins.clip(0, 64)).astype(np.uint8))
    width, height = grid.extent
    roomy = pixels.copy()
    for strip in grid.strips:
        area = roomy[strip, :width]
        box = 0, strip.start * grid.rows / height, grid.columns, strip.stop * grid.rows / height
        margin = np.asarray(by_block.resize((width, len(area)), Image.Resampling.BILINEAR, box))
        np.clip(area, margin, 255 - margin, out=area)
    return roomy


def _ripples(pixels: Uint8s, grid: Grid) -> Floats:
    """The deviation [row, column, channel] that JPEG adds, which is large at the edges of strong colours."""
    side = _SCALED_BLOCK if grid.profile.lapped else BLOCK
    width, height = grid.extent
    image = Image.fromarray(pixels[:height, :width])
    before = np.asarray(image.resize((side * grid.columns, side * grid.rows), Image.Resampling.BOX))
    after = Channel(quality=grid.profile.trial[-1].quality).apply(Picture(before)).pixels
    squares = (after.astype(np.float32) - before) ** 2
    by_row = squares.reshape(grid.rows, side, -1).mean(axis=1)
    return np.sqrt(by_row.reshape(grid.rows, grid.columns, side, 3).mean(axis=2))
