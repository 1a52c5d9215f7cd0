"""Whether pixels were decoded from a JPEG, though perhaps cropped or turned since.

On the JPEG's own grid, the luma's DCT coefficients lie near multiples of the quantisation steps: only the
rounding of the pixels has moved them. On any other grid, or after a resize, they lie anywhere.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from higan.methods.stealth.pixels.patches import even_patches
from higan.pictures.dct import BASIS
from higan.work.arrays import Floats, Uint8s

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_SIDE = 15  # a patch holds one block of each of the 64 grids
_PATCHES = 1024
_MIN_DEVIATIONS = 6  # chance passes this for one picture in ten million
_MAX_SMALL_SHARE = 0.45  # photos without a grid give about 0.9

# The low frequencies, less those that are round numbers in any block of whole pixels.
_MODES = [(u, v) for u in range(6) for v in range(6 - u) if u % 4 or v % 4]


def was_jpeg(pixels: Uint8s) -> bool:
    if min(pixels.shape[:2]) < _SIDE:
        return False
    sizes = _coefficient_sizes(pixels)
    # Sizes near zero are common on any grid, and a drawing's repeated blocks must count once.
    sizes, counted = sizes[:, 1:], (sizes[:, 1:] > 1.5) & (np.diff(sizes) > 0)
    counts = counted.sum(1)
    # Every table's steps are whole numbers. Coarse steps leave few coefficients, but a gap next to zero.
    deviations = (np.cos(np.float32(2 * np.pi) * sizes) * counted).sum(1) / np.sqrt(counts / 2 + 1)
    small = (counted & (sizes < 3.5)).sum(1)
    small_shares = (small + 10) / (counts * np.median(small / (counts + 1)) + 10)
    return bool(deviations.max() > _MIN_DEVIATIONS or small_shares.min() < _MAX_SMALL_SHARE)


def _coefficient_sizes(pixels: Uint8s) -> Floats:
    """[grids, coefficients], sorted, from the busiest of the patches that clipping has spoilt least."""
    patches = even_patches(pixels, _SIDE, 8 * _PATCHES, multiple=8)
    luma = np.rint(patches @ _LUMA)
    clipped = ((patches == 0) | (patches == 255)).sum((1, 2, 3))
    luma = luma[clipped <= np.quantile(clipped, 0.2)]
    luma = luma[np.argsort(-np.minimum(np.abs(np.diff(luma)), 8).sum((1, 2)), kind="stable")[:_PATCHES]]
    blocks = sliding_window_view(luma, (8, 8), (1, 2)).transpose(1, 2, 0, 3, 4).reshape(-1, 64)
    basis = np.stack([np.outer(BASIS[u], BASIS[v]).ravel() for u, v in _MODES], axis=1, dtype=np.float32)
    return np.sort(np.abs(blocks @ basis).reshape(64, -1))
