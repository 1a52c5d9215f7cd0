"""DCTR's features and a linear classifier, as a network, so that it is saved and run like any detector."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.features import dctr, ridge
from higan.lab.networks.base import Detector
from higan.pictures.dct import BASIS
from higan.work import track
from higan.work.arrays import Floats

MIRRORED = [0, 1, 2, 3, 4, 3, 2, 1]  # the shifts that share a histogram


class Dctr(Detector):
    """A weighted sum of histograms is the mean of each residual's weight, so no histogram is built here."""

    multiple = 8
    reads = "luma"
    basis: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("basis", torch.from_numpy(BASIS) * 255, persistent=False)
        self.weights = nn.Parameter(
            torch.zeros(64, 8, 8, dctr.BINS)
        )  # by mode, shift down and across, and bin
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, lumas: Tensor) -> Tensor:
        with torch.autocast(lumas.device.type, enabled=False):
            down = functional.conv2d(lumas[..., :-1, :-1], self.basis[:, None, :, None])
            residuals = functional.conv2d(down, self.basis.repeat(8, 1)[:, None, None] / 255, groups=8)
        bins = (residuals.abs() + 0.5).clamp(max=dctr.BINS - 1).long()
        bins = bins.unflatten(3, (-1, 8)).unflatten(2, (-1, 8))  # [batch, mode, row, shift, column, shift]
        firsts = torch.arange(0, self.weights.numel(), dctr.BINS, device=bins.device).view(64, 1, 8, 1, 8)
        return self.weights.flatten()[firsts + bins].mean((2, 4)).sum((1, 2, 3)) + self.bias

    @torch.no_grad()
    def solve(self, pairs: list[Floats]) -> None:
        features = [[dctr.dctr(luma[..., 0], 1) for luma in pair] for pair in track("Computing DCTR", pairs)]
        weights, bias = ridge.fit(*np.swapaxes(features, 0, 1))
        shared = (weights.reshape(64, 5, 5, -1) / np.outer(*[np.bincount(MIRRORED)] * 2)[..., None])[
            :, MIRRORED
        ]
        self.weights.copy_(torch.from_numpy(shared[:, :, MIRRORED]))
        self.bias.fill_(bias)
