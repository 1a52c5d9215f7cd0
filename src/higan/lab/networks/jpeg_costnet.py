"""The generator for `stealth` in a JPEG: which coefficients are cheap to change, and in which direction."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.networks.base import GraphSpec, Network
from higan.pictures.dct import BASIS, BLOCK_BASIS

LAMBDA = 8.0  # a step as large as the texture around it has the odds exp(−λ)
MAX_POLARITY = 3.0
MAX_CORRECTION = 1.5


class JpegCostNet(Network):
    """It works on the DCT of a grid half a block off, which sees within blocks and across their edges.

    A step costs its size over the texture there. It leans towards what a Wiener filter on that grid would
    give, and so takes out as much noise as it puts in. Untrained, this is the fixed rule.
    """

    kind = "jpeg-costs"
    multiple = 8
    shift: Tensor
    neighbours: Tensor
    blur: Tensor
    inverse: Tensor

    def __init__(self, width: int = 48) -> None:
        super().__init__()
        for name, weights in _constants().items():
            self.register_buffer(name, torch.tensor(weights, dtype=torch.float32), persistent=False)
        self.on_grid, self.off_grid = nn.Conv2d(64, width, 2), nn.Conv2d(64, width, 1)
        self.steps = nn.Conv2d(64, width, 1)
        self.context, self.back = nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 2)
        self.gains, self.shrinkage, self.correction, self.near_zero = (
            nn.Conv2d(width, 64, 1, bias=False) for _ in range(4)
        )
        for layer in (self.gains, self.shrinkage, self.correction, self.near_zero):
            nn.init.zeros_(layer.weight)
        self.tails = nn.Parameter(torch.full((64, 1, 1), -2.0))

    def forward(self, coefficients: Tensor, steps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For coefficients[batch, 64, rows, columns] under steps[batch, 64, 1, 1], each of their shape:

        the fixed rule's cost, the log of a factor on it, and the polarity, or half the log odds of up.
        """
        with torch.autocast(coefficients.device.type, enabled=False):  # one step must survive
            padded = functional.pad(coefficients, (1, 1, 1, 1), "replicate")
            shifted = functional.conv2d(padded * steps, self.shift)
            sizes, powers = shifted.abs(), shifted * shifted

            smoothness = 1 / (functional.conv2d(sizes, self.neighbours) + steps / 50)
            smoothness = functional.pad(smoothness, (1, 1, 1, 1), "replicate")
            costs = functional.conv2d(smoothness, self.blur, groups=64) * (LAMBDA * steps)

            logs = steps.log()
            texture = self.on_grid((padded.abs() + 1).log()) + self.off_grid((sizes / steps + 0.1).log()) / 2
            texture = (texture + self.steps(logs - logs.mean(1, keepdim=True))).relu()
            texture = texture + self.context(texture).relu()
            here = self.back(texture).relu()

            variances = functional.conv2d(powers, self.neighbours) + steps * steps / 60
            slopes = shifted * self.gains(texture).exp() / (variances + self.tails.exp() * powers)
            slopes = functional.conv2d(slopes, self.shift.transpose(0, 1).flip(2, 3)) * (-0.8 * steps)
            small = 1 / (1 + coefficients * coefficients)
            polarities = slopes + self.shrinkage(here) * coefficients * small
            correction = self.correction(here) + self.near_zero(here) * small
        return (
            costs * self._clipping(coefficients * steps),
            MAX_CORRECTION * torch.tanh(correction / MAX_CORRECTION),
            MAX_POLARITY * torch.tanh(polarities / MAX_POLARITY),
        )

    def _clipping(self, dequantised: Tensor) -> Tensor:
        """A factor on a block's costs: where the cover was black or white, its true levels are known."""
        clipped = functional.conv2d(dequantised, self.inverse).abs() > 126.5
        return 1 + clipped.float().sum(1, keepdim=True) / 8

    def graphs(self) -> dict[str, GraphSpec]:
        def costs(coefficients: Tensor, table: Tensor) -> Tensor:
            fixed_rule, correction, polarities = self(coefficients, table.view(1, 64, 1, 1))
            return torch.cat([fixed_rule * correction.exp(), polarities])

        examples = {"coefficients": torch.zeros(1, 64, 32, 48), "table": torch.ones(64)}
        return {"costs": GraphSpec(costs, examples, 16)}


def _constants() -> dict[str, np.ndarray]:
    # [shifted frequency, frequency, the block before or after]
    halves = np.stack([BASIS[:, :4] @ BASIS[:, 4:].T, BASIS[:, 4:] @ BASIS[:, :4].T], -1)
    shift = np.einsum("avy,bux->abvuyx", halves, halves).reshape(64, 64, 2, 2)
    shift[0] = 0  # brightness is no texture
    nearness = np.exp(-(np.subtract.outer(range(8), range(8)) ** 2) / 4.5)
    neighbours = np.kron(nearness, nearness) * (np.arange(64) > 0)
    taps = np.array([1, 7, 7, 1]) / 16
    return {
        "shift": shift,
        "neighbours": (neighbours / neighbours.sum(1, keepdims=True))[..., None, None],
        "blur": np.tile(np.outer(taps, taps), (64, 1, 1, 1)),
        "inverse": BLOCK_BASIS.T[..., None, None],
    }
