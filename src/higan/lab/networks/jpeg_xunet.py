"""A small steganalyser for JPEGs, after Xu's (2017). Its pictures must start on the block grid."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.networks.base import Detector, conv_bn_relu
from higan.pictures import dct

LUMA = torch.from_numpy(dct.LUMA)


class JpegXuNet(Detector):
    """Magnitudes of 4 × 4 DCT filters, then strides in place of pooling, so that it knows each pixel's phase.

    A logarithm stands for Xu's truncation, which suits only one quality.
    """

    multiple = 8
    reads = "luma"
    filters: Tensor

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        waves = functional.normalize(
            torch.cos(torch.outer(torch.arange(4), torch.arange(4) + 0.5) * torch.pi / 4)
        )
        self.register_buffer("filters", torch.kron(waves, waves).view(16, 1, 4, 4) * 255, persistent=False)
        self.layers = nn.Sequential(
            nn.Conv2d(16, width, 2, 2, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
            conv_bn_relu(width, 2 * width, 3, 2),
            conv_bn_relu(2 * width, 3 * width, 3, 2),
            conv_bn_relu(3 * width, 3 * width, 3),
        )
        self.linear = nn.Linear(3 * width, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        """It also takes luma alone, [batch, 1, height, width]."""
        with torch.autocast(pictures.device.type, enabled=False):  # one level must survive
            if pictures.shape[1] == 3:
                pictures = functional.conv2d(pictures, LUMA.to(pictures.device).view(1, 3, 1, 1))
            padded = functional.pad(pictures, (1, 2, 1, 2), "replicate")
            filters = self.filters.to(memory_format=torch.channels_last)
            residuals = (functional.conv2d(padded, filters).abs() + 0.5).log()
        return self.linear(self.layers(residuals).mean((2, 3)))[:, 0]
