"""A small steganalyser that sees the differences between channels as well as their mean."""

import torch
from torch import Tensor, nn

from higan.lab.networks.base import Detector, conv_bn_relu
from higan.lab.networks.xunet import HighPass

# A photo's channels share their fine detail, so the differences are quiet and a change stands out.
MIXTURES = torch.tensor([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0, 1, -1], [-1, 0, 1]])


class ColourNet(Detector):
    def __init__(self) -> None:
        super().__init__()
        self.kv = HighPass(MIXTURES)
        self.layers = nn.Sequential(
            conv_bn_relu(2 * len(MIXTURES), 16, 3),
            conv_bn_relu(16, 24, 3, stride=2),
            conv_bn_relu(24, 48, 3, stride=2),
            conv_bn_relu(48, 64, 3, stride=2),
        )
        self.linear = nn.Linear(64, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        residuals = self.kv(pictures)
        # Two scales: ±1 changes need the fine one, and the neural hiders the coarse one.
        features = torch.cat([torch.tanh(residuals / 2), torch.tanh(residuals / 12)], 1)
        return self.linear(self.layers(features).mean((2, 3)))[:, 0]
