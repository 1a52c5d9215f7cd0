"""Training crops as cameras would have saved them: soft, noisy, and quantised by many tables."""

from io import BytesIO

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from higan.lab.networks.jpeg_xunet import LUMA
from higan.pictures.dct import BLOCK_BASIS

_BASIS = torch.from_numpy(BLOCK_BASIS)[..., None, None]
_MAX_ZOOM = 3.0  # a camera's pixels are softer than a thumbnail's


def _standard_table() -> Tensor:
    Image.new("L", (8, 8)).save(file := BytesIO(), "JPEG", quality=50)
    return torch.tensor(Image.open(file).quantization[0]).view(1, 64, 1, 1).float()  # type: ignore[attr-defined]


_TABLE = _standard_table()


def jpeg_covers(pictures: Tensor) -> tuple[Tensor, Tensor]:
    """Luma coefficients [batch, 64, rows, columns] of square pictures, and their steps [batch, 64, 1, 1]."""
    lumas = functional.conv2d(pictures.cpu(), LUMA.view(1, 3, 1, 1)) * 255 - 128
    steps = _random_steps(len(lumas))
    coefficients = _quantised(torch.cat([_developed(luma[None]) for luma in lumas]), steps)
    return coefficients.to(pictures.device, memory_format=torch.channels_last), steps.to(pictures.device)


def decoded(coefficients: Tensor, steps: Tensor) -> Tensor:
    """Unrounded levels [batch, 1, height, width], around zero."""
    inverse = _BASIS.transpose(0, 1).to(coefficients.device)
    return functional.pixel_shuffle(functional.conv2d(coefficients * steps, inverse), 8)


def _developed(luma: Tensor) -> Tensor:
    side = luma.shape[-1]
    part = int(side / _uniform(1, _MAX_ZOOM))
    luma = luma[..., :part, :part] * _uniform(0.5, 1.1)
    luma = _resized(luma + torch.randn_like(luma) * _uniform(0, 1.7) ** 2, side + 16)
    grain = _resized(torch.randn_like(luma), int((side + 16) * _uniform(1, 1.6)))[
        ..., : side + 16, : side + 16
    ]
    luma = luma + grain * _uniform(0, 1.7) ** 2
    if _uniform(0, 1) < 0.5:  # it was a JPEG before, and has been scaled since
        steps = (_random_steps(1) / 2).ceil()
        luma = _resized(decoded(_quantised(luma, steps), steps), int(_uniform(side, side + 14)))
    return luma[..., :side, :side].round().clamp(-128, 127)


def _random_steps(count: int) -> Tensor:
    """About quality 65 to 98. Cameras' tables are often flatter than libjpeg's."""
    scales = torch.empty(count, 1, 1, 1).uniform_(0.8, 3.7).exp()
    slopes = torch.empty_like(scales).uniform_(0.2, 1.8).clamp(max=1)
    return (scales * (_TABLE / _TABLE.mean()) ** slopes).round().clamp(1, 255)


def _quantised(levels: Tensor, steps: Tensor) -> Tensor:
    return (functional.conv2d(functional.pixel_unshuffle(levels, 8), _BASIS) / steps).round()


def _resized(luma: Tensor, side: int) -> Tensor:
    return functional.interpolate(luma, side, mode="bicubic")


def _uniform(low: float, high: float) -> float:
    return low + (high - low) * torch.rand(()).item()
