"""Room between a cover's extremes and 0 or 255. Whatever is clipped, now or by a JPEG decoder, is noise."""

import numpy as np
from PIL import Image

from higan.methods.robust.grid import Grid
from higan.methods.robust.luma import cells
from higan.pictures import Picture
from higan.pictures.channel import Channel
from higan.work.arrays import Floats, Uint8s

# In deviations. All three channels get one margin, so that white, grey and black take no tint.
_FOR_GRAIN, _FOR_RIPPLES = 1.3, 1.6
_SCALED_BLOCK = 14  # pixels in a lapped block once a chat app has scaled the picture


def make_room(pixels: Uint8s, grid: Grid, grain: Floats, caution: float) -> Uint8s:
    """Pull the extremes inwards. `grain` [row, column] is the deviation that writing will add to a block.

    A `caution` of 0 suits most photos. Strong colours and sharp black on white need 1 or 2.
    """
    margins = grain * _FOR_GRAIN * (1 + caution / 2)
    if caution:
        ripples = _ripples(pixels, grid) * (grain > 0)
        margins = np.hypot(margins, ripples * _FOR_RIPPLES * caution)
    by_block = Image.fromarray(np.rint(margins.clip(0, 64)).astype(np.uint8))
    width, roomy = _extent(grid)[0], pixels.copy()
    for strip in grid.strips:
        area = roomy[strip, :width]
        top, bottom = (min(row / grid.pitch[1], grid.rows) for row in (strip.start, strip.stop))
        box = 0, top, min(width / grid.pitch[0], grid.columns), bottom
        margin = np.asarray(by_block.resize((width, len(area)), Image.Resampling.BILINEAR, box))
        margin = np.repeat(margin, 3).reshape(area.shape)
        np.clip(area, margin, 255 - margin, out=area)
    return roomy


def _extent(grid: Grid) -> tuple[int, int]:
    """The width and height of the picture that the blocks cover."""
    return min(grid.size[0], round(grid.across[1])), min(grid.size[1], round(grid.down[1]))


def _ripples(pixels: Uint8s, grid: Grid) -> Floats:
    """The deviation [row, column] that JPEG adds, which is large at the edges of strong colours."""
    side = _SCALED_BLOCK if grid.lapped else round(grid.pitch[0])
    width, height = _extent(grid)
    size = round(side * width / grid.pitch[0]), round(side * height / grid.pitch[1])
    before = np.asarray(Image.fromarray(pixels[:height, :width]).resize(size, Image.Resampling.BOX))
    after = Channel(quality=60).apply(Picture(before)).pixels
    squares = (after.astype(np.float32) - before) ** 2 @ np.array([0.3, 0.6, 0.1], np.float32)
    ripples = np.sqrt(cells(squares, side).mean(axis=2))
    return np.pad(ripples, [(0, grid.rows - len(ripples)), (0, grid.columns - ripples.shape[1])])
