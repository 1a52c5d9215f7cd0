import numpy as np
import pytest
from skimage import color, metrics

from higan import InputError
from higan.pictures.metrics import quality, residual_correlation


@pytest.mark.parametrize("size", [(40, 11), (700, 600)])
def test_against_scikit_image(photo, size):
    first = photo("astronaut", *size)
    second = (first + np.random.default_rng(0).normal(0, 6, first.shape)).clip(0, 255).astype(np.uint8)
    alike = quality(first, second)
    lumas = (color.rgb2ycbcr(pixels)[..., 0] for pixels in (first, second))
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2}
    assert alike.psnr == pytest.approx(metrics.peak_signal_noise_ratio(first, second))
    assert alike.luma_psnr == pytest.approx(metrics.peak_signal_noise_ratio(*lumas, data_range=255))
    assert alike.ssim == pytest.approx(metrics.structural_similarity(first, second, **wang))
    assert alike.rmse**2 == pytest.approx(metrics.mean_squared_error(first, second))
    assert alike.mae == pytest.approx(np.abs(first.astype(int) - second).mean())


def test_sizes_must_agree(photo):
    with pytest.raises(InputError, match="20×30 and 30×20"):
        quality(photo("coffee", 20, 30), photo("coffee", 30, 20))


def test_the_residual_correlation_sees_a_modulated_secret(photo):
    cover, secret = np.full((256, 256, 3), 128, np.uint8), photo("astronaut")
    checkerboard = (-1) ** np.indices((256, 256, 1)).sum(0)
    assert (
        residual_correlation(cover, (cover + checkerboard * (secret // 16)).astype(np.uint8), secret) > 0.95
    )
    assert residual_correlation(cover, cover, secret) == 0
