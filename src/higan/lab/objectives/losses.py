"""How far apart two batches of pictures are, with gradients."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d


def squared_error(first: Tensor, second: Tensor) -> Tensor:
    """Each picture's mean, in 8-bit levels."""
    return ((first - second) * 255).square().mean((1, 2, 3))


def dissimilarity(first: Tensor, second: Tensor) -> Tensor:
    """1 − SSIM, with a 5 × 5 box for its window."""
    x, y = first - 0.5, second - 0.5  # centred, for float32's sake
    moments = avg_pool2d(torch.cat([x, y, x * x + y * y, x * y], 1), 5, stride=1)
    mean_x, mean_y, squares, products = moments.chunk(4, 1)
    brightness = 1 - (mean_x - mean_y) ** 2 / ((mean_x + 0.5) ** 2 + (mean_y + 0.5) ** 2 + 0.01**2)
    structure = (2 * (products - mean_x * mean_y) + 0.03**2) / (squares - mean_x**2 - mean_y**2 + 0.03**2)
    return 1 - (brightness * structure).mean()


def psnr(first: Tensor, second: Tensor) -> float:
    errors = squared_error(first, second.detach()).clamp(min=1e-3)
    return (10 * torch.log10(255**2 / errors)).mean().item()
