"""How alike two 8-bit pictures [height, width, 3] are (§4.3 of the paper)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from higan.errors import InputError
from higan.work.arrays import Uint8s

BAND_SAMPLES = 2**19  # pictures are taken in bands of rows, so that memory stays small
LUMA = np.array([65.481, 128.553, 24.966]) / 255  # BT.601, on the scale 16–235
SSIM_WINDOW = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
SSIM_WINDOW /= SSIM_WINDOW.sum()


@dataclass(frozen=True)
class Quality:
    psnr: float  # dB over R, G and B; infinite for equal pictures
    luma_psnr: float
    ssim: float  # NaN for pictures smaller than its 11 × 11 window
    rmse: float  # in 8-bit levels
    mae: float


def quality(first: Uint8s, second: Uint8s) -> Quality:
    if first.shape != second.shape:
        sizes = " and ".join(f"{pixels.shape[1]}×{pixels.shape[0]}" for pixels in (first, second))
        raise InputError(f"the pictures differ in size: {sizes}")
    squared = mean_squared_error(first, second)
    luma = sum(float(np.square(band @ LUMA).sum()) for band in _differences(first, second))
    absolute = sum(float(np.abs(band).sum(dtype=np.float64)) for band in _differences(first, second))
    return Quality(
        _decibels(squared),
        _decibels(3 * luma / first.size),
        ssim(first, second),
        math.sqrt(squared),
        absolute / first.size,
    )


def mean_squared_error(first: Uint8s, second: Uint8s) -> float:
    """Eq. 12."""
    return (
        sum(float(np.square(band).sum(dtype=np.float64)) for band in _differences(first, second)) / first.size
    )


def psnr(first: Uint8s, second: Uint8s) -> float:
    """Eq. 13."""
    return _decibels(mean_squared_error(first, second))


def ssim(first: Uint8s, second: Uint8s) -> float:
    """Wang et al. (2004), with their Gaussian window, averaged over the channels."""
    margin = len(SSIM_WINDOW) - 1
    height, width = first.shape[0] - margin, first.shape[1] - margin
    if min(height, width) < 1:
        return math.nan
    rows, total = max(BAND_SAMPLES // first[0].size, 4 * margin), 0.0
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    for top in range(0, height, rows):
        x, y = (pixels[top : top + rows + margin].astype(np.float64) for pixels in (first, second))
        mean_x, mean_y = _windowed(x), _windowed(y)
        product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
        covariance, variances = _windowed(x * y) - product, _windowed(x * x + y * y) - squares
        total += float(
            ((2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))).sum()
        )
    return total / (3 * height * width)


def residual_correlation(cover: Uint8s, stego: Uint8s, secret: Uint8s) -> float:
    """How well the size of stego − cover tracks the secret (§5.2): 0 for not at all, 1 for a copy."""
    residual = stego.astype(np.float32) - cover
    # The size, because a hider may carry the secret as the amplitude of a fine pattern.
    views = [(np.abs(residual).mean(2), secret.mean(2)), (np.abs(residual), secret), (residual, secret)]
    varied = [(seen, truth) for seen, truth in views if seen.std() and truth.std()]
    return max(
        (abs(float(np.corrcoef(seen.ravel(), truth.ravel())[0, 1])) for seen, truth in varied), default=0
    )


def amplified_residual(cover: Uint8s, stego: Uint8s, gain: int) -> Uint8s:
    """|stego − cover| × gain, as in the paper's Figs. 4–6."""
    amplified = np.minimum(np.arange(256) * gain, 255).astype(np.uint8)
    return amplified[np.maximum(cover, stego) - np.minimum(cover, stego)]


def _differences(first: Uint8s, second: Uint8s) -> Iterator[NDArray[np.float32]]:
    rows = max(BAND_SAMPLES // first[0].size, 1)
    for top in range(0, len(first), rows):
        yield np.subtract(first[top : top + rows], second[top : top + rows], dtype=np.float32)


def _windowed(values: NDArray[np.float64]) -> NDArray[np.float64]:
    for axis in (0, 1):
        windows = np.lib.stride_tricks.sliding_window_view(values, len(SSIM_WINDOW), axis)
        values = np.einsum("hwck,k->hwc", windows, SSIM_WINDOW)
    return values


def _decibels(squared_error: float) -> float:
    return 10 * math.log10(255**2 / squared_error) if squared_error else math.inf
