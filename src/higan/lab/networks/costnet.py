"""The encoder that tells `stealth` where a change is cheap, and which way it should go."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.networks.base import GraphSpec, Network, example_pixels, from_pixels

MAX_POLARITY = 5.0
MAX_CORRECTION = 3.0


class CostNet(Network):
    """Filters, gains that follow the local texture, and filters again: the form of a photo prior's slope.

    It starts as the fixed rule, with no correction and no polarity.
    """

    kind = "costs"
    multiple = 2

    def __init__(
        self,
        filters: int = 16,
        width: int = 24,
        reach: int = 1,
        padding: Literal["replicate", "zeros"] = "replicate",
    ) -> None:
        """A checkpoint whose recipe has no options has these, so they must not change."""
        super().__init__()
        self.reach, side = reach, 2 * reach + 1
        window = torch.where(torch.arange(-reach, reach + 1).abs() > 1, 0.2, 1)
        self.analysis = nn.Parameter(torch.randn(filters, 3, side, side) * window * window[:, None] / 5)
        self.texture = nn.Sequential(  # at half size, which is four times as fast
            nn.Conv2d(filters, width, 3, padding=1, padding_mode=padding),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, width, 3, padding=reach, dilation=reach, padding_mode=padding),
            nn.ReLU(inplace=True),
        )
        self.gains = nn.Conv2d(width, filters, 1)
        self.correction = nn.Conv2d(width, 1, 1)
        self.synthesis = nn.Conv2d(filters, 1, side, padding=reach, bias=False)
        for layer in (self.gains, self.correction, self.synthesis):
            nn.init.zeros_(layer.weight)

    def forward(self, cover: Tensor) -> tuple[Tensor, Tensor]:
        """Each [batch, height, width]: the log of a factor on the fixed cost, and the polarity."""
        levels = functional.pad(cover * 255 - 128, (self.reach,) * 4, "reflect")
        with torch.autocast(cover.device.type, enabled=False):  # one level must survive
            residuals = functional.conv2d(levels, self.analysis - self.analysis.mean((2, 3), keepdim=True))
        log_energy = (functional.avg_pool2d(residuals * residuals, 4, 2, 1) + 0.25).log()
        texture = self.texture(log_energy / 2)
        gains = (self.gains(texture) - log_energy).exp()
        polarity = self.synthesis(residuals * functional.interpolate(gains, scale_factor=2))
        correction = functional.interpolate(self.correction(texture), scale_factor=2)
        return _bounded(correction, MAX_CORRECTION)[:, 0], _bounded(polarity, MAX_POLARITY)[:, 0]

    def graphs(self) -> dict[str, GraphSpec]:
        def costs(cover: Tensor) -> Tensor:
            correction, polarity = self(from_pixels(cover))
            return torch.stack([correction.exp(), polarity], -1)

        return {"costs": GraphSpec(costs, {"cover": example_pixels()}, 4 + 4 * self.reach)}


def _bounded(values: Tensor, most: float) -> Tensor:
    return most * torch.tanh(values / most)
