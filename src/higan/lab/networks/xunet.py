"""Xu-Net (Xu et al. 2016) for colour, as in Table 1 of the HIGAN paper: discriminator and steganalyser."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.networks.base import Detector

_KV_TOP = [[-1, 2, -2, 2, -1], [2, -6, 8, -6, 2]]
KV = torch.tensor([*_KV_TOP, [-2, 8, -12, 8, -2], *reversed(_KV_TOP)]) / 12


class XuNet(Detector):
    """Returns the logit: Table 1's last sigmoid is folded into the loss.

    Table 1 filters the channels' mean, which misses a secret in the chroma; `per_channel` filters each.
    """

    def __init__(self, per_channel: bool = False) -> None:
        super().__init__()
        mixtures = torch.eye(3) if per_channel else torch.full((1, 3), 1 / 3)
        self.kv = HighPass(mixtures)
        self.groups = nn.Sequential(
            *(_conv(len(mixtures), 8, 5), Abs(), nn.BatchNorm2d(8), nn.Tanh(), _pool()),
            *(_conv(8, 16, 5), nn.BatchNorm2d(16), nn.Tanh(), _pool()),
            *(_conv(16, 32, 3), nn.BatchNorm2d(32), nn.ReLU(), _pool()),
            *(_conv(32, 64, 3), nn.BatchNorm2d(64), nn.ReLU(), _pool()),
            *(_conv(64, 128, 3), nn.BatchNorm2d(128), nn.ReLU()),
        )
        self.linear = nn.Linear(128, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.linear(self.groups(self.kv(pictures)).mean((2, 3)))[:, 0]


class HighPass(nn.Module):
    """The KV filter on mixtures [outputs, 3] of R, G and B, in 8-bit levels. Fixed, yet differentiable."""

    weight: Tensor

    def __init__(self, mixtures: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", mixtures[:, :, None, None] * KV * 255, persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        with torch.autocast(pictures.device.type, enabled=False):  # one level must survive
            return functional.conv2d(pictures, self.weight)


class Abs(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return features.abs()


def _conv(inputs: int, outputs: int, kernel: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)


def _pool() -> nn.AvgPool2d:
    return nn.AvgPool2d(5, stride=2, padding=2)
