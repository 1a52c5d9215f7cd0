"""An even sample of a picture, for judging a large one quickly."""

import math

from numpy.lib.stride_tricks import sliding_window_view

from higan.work.arrays import Uint8s


def even_patches(pixels: Uint8s, side: int, count: int, multiple: int) -> Uint8s:
    """About `count` patches [count, side, side, channels], or fewer: their corners are `multiple` apart."""
    windows = sliding_window_view(pixels, (side, side), (0, 1))
    stride = multiple * math.ceil(math.sqrt(windows.shape[0] * windows.shape[1] / count) / multiple)
    return windows[::stride, ::stride].transpose(0, 1, 3, 4, 2).reshape(-1, side, side, pixels.shape[2])
