"""The array types that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Uint8s = NDArray[np.uint8]  # pixels, raw bytes or single bits
Floats = NDArray[np.float32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def is_grey(pixels: Uint8s) -> bool:
    """For pixels[..., 3]. A few rows settle it for nearly every colour picture."""
    return all(
        np.array_equal(rows[..., 0], rows[..., channel])
        for rows in (pixels[::61], pixels)
        for channel in (1, 2)
    )
