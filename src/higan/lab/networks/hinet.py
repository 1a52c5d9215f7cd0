"""HiNet (Jing et al. 2021): one invertible network on Haar wavelets, which reveals by running backwards."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.networks.base import Float32Conv, Hider

BANDS = 12  # four of each colour
CLAMP = 2.0  # bounds the log of a coupling's scale
_SIGNS = torch.tensor([[1.0, 1], [1, -1]])
HAAR = (torch.kron(_SIGNS, _SIGNS) / 2).repeat(3, 1).view(BANDS, 1, 2, 2)  # orthonormal


class HiNet(Hider):
    """The defaults are the paper's. What the encoder drops, the decoder replaces: in training by Gaussian
    noise of deviation `noise`, and afterwards by its mean."""

    multiple = 2
    haar: Tensor

    def __init__(self, blocks: int = 16, growth: int = 32, noise: float = 1) -> None:
        super().__init__()
        self.register_buffer("haar", HAAR, persistent=False)
        self.blocks = nn.ModuleList(Coupling(growth) for _ in range(blocks))
        self.noise = noise
        self.halos = (20 * blocks, 20 * blocks)  # two dense blocks of five layers, at half size

    def encode(self, cover: Tensor, secret: Tensor) -> Tensor:
        halves = self._bands(cover), self._bands(secret)
        for block in self.blocks:
            halves = block(*halves)
        return self._pixels(halves[0])

    def decode(self, stego: Tensor) -> Tensor:
        bands = self._bands(stego)
        halves = bands, self.noise * torch.randn_like(bands) if self.training else torch.zeros_like(bands)
        for block in reversed(self.blocks):
            halves = block(*halves, backwards=True)
        return self._pixels(halves[1])

    def _bands(self, pictures: Tensor) -> Tensor:
        with torch.autocast(pictures.device.type, enabled=False):
            return functional.conv2d(pictures, self.haar, stride=2, groups=3)

    def _pixels(self, bands: Tensor) -> Tensor:
        with torch.autocast(bands.device.type, enabled=False):
            return functional.conv_transpose2d(bands, self.haar, stride=2, groups=3)


class Coupling(nn.Module):
    """The secret's half adds to the cover's, which then scales and shifts the secret's."""

    def __init__(self, growth: int) -> None:
        super().__init__()
        self.phi, self.rho, self.eta = (DenseBlock(growth) for _ in range(3))

    def forward(self, cover: Tensor, secret: Tensor, backwards: bool = False) -> tuple[Tensor, Tensor]:
        if not backwards:
            cover = cover + self.phi(secret)
        scale, shift = (CLAMP * torch.tanh(self.rho(cover) / 2)).exp(), self.eta(cover)
        if not backwards:
            return cover, secret * scale + shift
        secret = (secret - shift) / scale
        return cover - self.phi(secret), secret


class DenseBlock(nn.Module):
    """Five layers, each of which sees all the earlier ones. It starts at zero."""

    def __init__(self, growth: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(nn.Conv2d(BANDS + n * growth, growth, 3, padding=1) for n in range(4))
        self.output = Float32Conv(BANDS + 4 * growth, BANDS, 3, padding=1)
        for parameter in self.output.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        for conv in self.convs:
            features = torch.cat([features, functional.leaky_relu(conv(features))], 1)
        return self.output(features)
