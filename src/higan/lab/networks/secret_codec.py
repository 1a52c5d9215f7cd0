"""The learned transform between a secret and its latent: a block DCT, then invertible couplings."""

import math
from itertools import pairwise, product

import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.networks.base import COLOUR_AXES
from higan.methods.neural.latent import BLOCK, PLANES, THUMBNAIL_PLANES

GROUP_ENDS = (THUMBNAIL_PLANES, 12, 36, 96, PLANES)  # planes run from strong to weak
COLOUR_STRENGTHS = (1, 0.22, 0.1)


class SecretCodec(nn.Module):
    """`synthesise` undoes `analyse` whatever the weights, so secrets unlike any photo are safe too."""

    basis: Tensor

    def __init__(self) -> None:
        super().__init__()
        basis, strengths = _block_basis()
        self.register_buffer("basis", basis, persistent=False)
        self.couplings = nn.ModuleList(
            Coupling(strengths[:end], start) for start, end in pairwise(GROUP_ENDS)
        )
        self.shrinkage = _conv_net(PLANES, 64, PLANES)

    def analyse(self, secret: Tensor) -> Tensor:
        """[batch, 3, height, width] in 0…1 to [batch, 192, height / 8, width / 8]."""
        planes = functional.conv2d(secret * 255 - 128, self.basis, stride=BLOCK)
        latent = [planes[:, :THUMBNAIL_PLANES]]
        for coupling, (start, end) in zip(self.couplings, pairwise(GROUP_ENDS), strict=True):
            mean, scale = coupling(planes[:, :start])
            latent.append((planes[:, start:end] - mean) / scale)
        return torch.cat(latent, 1)

    def synthesise(self, latent: Tensor, error: Tensor) -> Tensor:
        """`error` [batch, 192, 1, 1] is the deviation of the noise in each plane."""
        clearance = torch.log(1 + (latent / (2 * error + 0.01)).square())
        # The correction stays near the noise's size, so a finely coded latent passes untouched.
        latent = latent - error * torch.tanh(latent / (2 * error + 0.01)) * self.shrinkage(clearance / 4)
        planes = latent[:, :THUMBNAIL_PLANES]
        for coupling, (start, end) in zip(self.couplings, pairwise(GROUP_ENDS), strict=True):
            mean, scale = coupling(planes)
            planes = torch.cat([planes, latent[:, start:end] * scale + mean], 1)
        samples = functional.conv2d(planes, self.basis.flatten(1).T[:, :, None, None])
        return (functional.pixel_shuffle(samples, BLOCK) + 128) / 255


class Coupling(nn.Module):
    """From the `known` stronger planes, a mean and a scale for each value of the next group."""

    strengths: Tensor

    def __init__(self, strengths: Tensor, known: int, contrasts: int = 16) -> None:
        super().__init__()
        self.register_buffer("strengths", strengths[:, None, None], persistent=False)
        self.known, self.group = known, len(strengths) - known
        self.linear = nn.Conv2d(
            known, self.group + contrasts, 3, padding=1, padding_mode="replicate", bias=False
        )
        self.linear.weight.data[: self.group] = 0
        self.activity = _conv_net(known + contrasts, 48, 2 * self.group)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        linear = self.linear(planes / self.strengths[: self.known])
        prediction, contrasts = linear[:, : self.group], linear[:, self.group :]
        # Values under the quantiser's noise read as zero, so writer and reader agree on the scale.
        energies = torch.log(1 + torch.cat([planes / 4, contrasts * 16], 1).square())
        activity = self.activity(energies / 4)
        trust, log_scale = activity[:, : self.group], activity[:, self.group :]
        mean = prediction * torch.sigmoid(trust) * self.strengths[self.known :]
        return mean, torch.exp(2.5 * torch.tanh(log_scale / 2.5))


def _conv_net(inputs: int, width: int, outputs: int) -> nn.Sequential:
    last = nn.Conv2d(width, outputs, 1)
    for parameter in last.parameters():
        nn.init.zeros_(parameter)  # training starts from the plain DCT
    return nn.Sequential(
        *(nn.Conv2d(inputs, width, 1), nn.ReLU()),
        *(nn.Conv2d(width, width, 3, padding=1), nn.ReLU()),
        *(nn.Conv2d(width, width, 1), nn.ReLU()),
        last,
    )


def _block_basis() -> tuple[Tensor, Tensor]:
    """The orthonormal colour DCT [192, 3, 8, 8], thumbnail first, and each plane's usual deviation."""
    steps = torch.arange(BLOCK)
    waves = functional.normalize(torch.cos(math.pi * steps[:, None] * (steps + 0.5) / BLOCK))

    def strength(colour: int, down: int, across: int) -> float:
        frequency = down**2 + across**2
        return COLOUR_STRENGTHS[colour] * (120 / frequency**0.75 if frequency else 1300)

    planes = sorted(product(range(3), range(BLOCK), range(BLOCK)), key=lambda plane: -strength(*plane))
    basis = [
        COLOUR_AXES[c][:, None, None] * waves[down][:, None] * waves[across] for c, down, across in planes
    ]
    return torch.stack(basis), torch.tensor([strength(*plane) for plane in planes])
