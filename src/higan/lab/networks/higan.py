"""HIGAN's encoder and decoder: Table 1 of Fu et al. (2020). Its discriminator is in xunet.py."""

import torch
from torch import Tensor, nn

from higan.lab.networks.base import Float32Conv, Hider, conv_bn_relu
from higan.lab.networks.higan_start import start_as_modulator

DROPOUT = 0.1  # the paper gives no rate


class Encoder(nn.Module):
    """Eq. 1–4: 6 × 256 × 256 in, 3 × 256 × 256 out."""

    def __init__(self, blocks: int = 9) -> None:
        super().__init__()
        self.down = nn.Sequential(
            conv_bn_relu(6, 64, 7),
            conv_bn_relu(64, 128, 3, stride=2),
            conv_bn_relu(128, 256, 3, stride=2),
        )
        self.blocks = nn.Sequential(*(ResidualBlock(256) for _ in range(blocks)))
        self.up = nn.Sequential(
            _deconv_bn_relu(256, 128),
            _deconv_bn_relu(128, 64),
            _output_conv(64, 7),
            nn.Tanh(),
        )

    def forward(self, cover: Tensor, secret: Tensor) -> Tensor:
        joined = torch.cat([cover, secret], 1) * 2 - 1  # tanh's range
        return (self.up(self.blocks(self.down(joined))) + 1) / 2


class Decoder(nn.Module):
    """Eq. 5: 3 → 64 → 128 → 256 → 128 → 64 → 3 channels, at full size."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            conv_bn_relu(3, width, 3),
            conv_bn_relu(width, 2 * width, 3),
            conv_bn_relu(2 * width, 4 * width, 3),
            conv_bn_relu(4 * width, 2 * width, 3),
            conv_bn_relu(2 * width, width, 3),
            _output_conv(width, 3),
            nn.Sigmoid(),
        )

    def forward(self, stego: Tensor) -> Tensor:
        return self.layers(stego * 2 - 1)


class ResidualBlock(nn.Module):
    """Eq. 2."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        last_conv = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        last_norm = nn.BatchNorm2d(channels)
        nn.init.zeros_(last_conv.weight)  # the block starts as the identity
        nn.init.constant_(last_norm.weight, 0.25)
        self.branch = nn.Sequential(
            conv_bn_relu(channels, channels, 3), nn.Dropout(DROPOUT), last_conv, last_norm
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + self.branch(features)


class Higan(Hider):
    """The defaults are the paper's. The options make a cheap warm-up, from which --init grows the whole."""

    multiple = 4
    halos = (88, 6)

    def __init__(self, blocks: int = 9, decoder_width: int = 64, modulator: bool = False) -> None:
        super().__init__()
        self.encoder = Encoder(blocks)
        self.decoder = Decoder(decoder_width)
        if modulator:
            start_as_modulator(self.encoder, self.decoder)

    def encode(self, cover: Tensor, secret: Tensor) -> Tensor:
        return self.encoder(cover, secret)

    def decode(self, stego: Tensor) -> Tensor:
        return self.decoder(stego)


def _deconv_bn_relu(inputs: int, outputs: int) -> nn.Sequential:
    deconv = nn.ConvTranspose2d(inputs, outputs, 3, stride=2, padding=1, output_padding=1, bias=False)
    nn.init.kaiming_normal_(deconv.weight)
    return nn.Sequential(deconv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _output_conv(inputs: int, kernel: int) -> nn.Conv2d:
    conv = Float32Conv(inputs, 3, kernel, padding=kernel // 2)
    conv.weight.data *= 0.1  # starts where tanh and the sigmoid are linear
    return conv
