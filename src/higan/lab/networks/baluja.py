"""Deep Steganography (Baluja 2017), with 50 + 10 + 5 filters a layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.networks.base import Float32Conv, Hider

FILTERS = {3: 50, 4: 10, 5: 5}  # by kernel size
WIDTH = sum(FILTERS.values())
NOISE = 0.5 / 255  # keeps the secret out of the lowest bit


class Baluja(Hider):
    halos = (15, 11)

    def __init__(self) -> None:
        super().__init__()
        self.preparation = _stack(3, layers=2)
        self.hiding = nn.Sequential(_stack(3 + WIDTH, layers=5), Float32Conv(WIDTH, 3, 3, padding=1))
        self.revealing = nn.Sequential(_stack(3, layers=5), Float32Conv(WIDTH, 3, 3, padding=1))

    def encode(self, cover: Tensor, secret: Tensor) -> Tensor:
        return self.hiding(torch.cat([cover - 0.5, self.preparation(secret - 0.5)], 1)) + 0.5

    def decode(self, stego: Tensor) -> Tensor:
        if self.training:
            stego = stego + NOISE * torch.randn_like(stego)
        return self.revealing(stego - 0.5) + 0.5


class ParallelConvs(nn.Module):
    """3×3, 4×4 and 5×5 convolutions side by side."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        convs = (nn.Conv2d(inputs, filters, side, padding=side // 2) for side, filters in FILTERS.items())
        self.convs = nn.ModuleList(convs)
        for conv in self.convs:
            nn.init.kaiming_normal_(conv.weight)  # type: ignore[arg-type]

    def forward(self, features: Tensor) -> Tensor:
        three, four, five = (conv(features) for conv in self.convs)
        return functional.relu(torch.cat([three, four[..., 1:, 1:], five], 1))  # an even kernel adds a row


def _stack(inputs: int, layers: int) -> nn.Sequential:
    return nn.Sequential(ParallelConvs(inputs), *(ParallelConvs(WIDTH) for _ in range(layers - 1)))
