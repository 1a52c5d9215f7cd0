"""The U-Net hider of Duan et al. (2019). Its decoder is HIGAN's."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from higan.lab.networks.base import Hider
from higan.lab.networks.higan import Decoder

WIDTHS = (64, 128, 256, 512, 512, 512, 512)


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList([nn.Conv2d(6, WIDTHS[0], 4, 2, 1, bias=False)])
        self.up = nn.ModuleList()
        for depth, (outer, inner) in enumerate(steps, 1):
            innermost = depth == len(steps)
            conv = nn.Conv2d(outer, inner, 4, 2, 1, bias=False)
            norm = nn.Identity() if innermost else nn.BatchNorm2d(inner)
            self.down.append(nn.Sequential(nn.LeakyReLU(0.2), conv, norm))
            deconv = nn.ConvTranspose2d(inner if innermost else 2 * inner, outer, 4, 2, 1, bias=False)
            self.up.insert(0, nn.Sequential(nn.ReLU(), deconv, nn.BatchNorm2d(outer)))
        self.output = nn.Sequential(nn.ReLU(), nn.ConvTranspose2d(2 * WIDTHS[0], 3, 4, 2, 1), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        skips = []
        for layer in self.down:
            features = layer(features)
            skips.append(features)
        features = skips.pop()
        for layer in self.up:
            features = torch.cat([layer(features), skips.pop()], 1)
        with torch.autocast(features.device.type, enabled=False):
            return self.output(features.float())


class Duan(Hider):
    """A narrower decoder makes a cheap warm-up."""

    multiple = 128
    halos = (256, 6)

    def __init__(self, decoder_width: int = 64) -> None:
        super().__init__()
        self.encoder = UNet()
        self.decoder = Decoder(decoder_width)

    def encode(self, cover: Tensor, secret: Tensor) -> Tensor:
        return self.encoder(torch.cat([cover, secret], 1) * 2 - 1)

    def decode(self, stego: Tensor) -> Tensor:
        return self.decoder(stego)
