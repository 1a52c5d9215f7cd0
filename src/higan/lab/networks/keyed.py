"""The network of the `neural` method (docs/neural.md).

The encoder is `SecretCodec.analyse` and `Writer`; the decoder is `SecretCodec.synthesise`. Between them the
method quantises and encrypts the latent, so training draws the quantiser's noise and the cipher's bits.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.networks.base import GraphSpec, Hider, example_pixels, from_pixels, straight_through, to_pixels
from higan.lab.networks.secret_codec import SecretCodec
from higan.methods.neural.latent import BLOCK, PLANES, UNREPAIRED

BITS_A_BLOCK = (300, 440)  # training's range; a secret of the cover's size gets about 370
DAMAGED_SHARE = 0.08  # of training pictures, whose latent also loses up to `LOST_ENERGY`
LOST_ENERGY = 0.12


class Keyed(Hider):
    kind = "keyed"
    multiple = BLOCK

    def __init__(self) -> None:
        super().__init__()
        self.codec = SecretCodec()
        self.writer = Writer()

    def forward(self, cover: Tensor, secret: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(cover.device.type, enabled=False):  # 16 bits would cap the quality
            draft = torch.randint_like(cover, -1, 3)
            draft = torch.where((draft == 2) & (torch.rand_like(cover) < 0.5), -draft, draft)
            stego = self.writer((cover * 255).round(), draft) / 255
            return stego, self.codec.synthesise(*self._quantised(self.codec.analyse(secret)))

    def _quantised(self, latent: Tensor) -> tuple[Tensor, Tensor]:
        """The latent through a Gaussian model of `higan.methods.neural.latent`, and each plane's error."""
        variance = latent.square().mean((2, 3), keepdim=True) + 1e-3  # [batch, planes, 1, 1]
        draws = torch.rand(3, len(latent), 1, 1, 1, device=latent.device)
        share = draws[0] if self.training else torch.full_like(draws[0], 0.5)
        bits = _water_fill(variance.log2() / 2, BITS_A_BLOCK[0] + share * (BITS_A_BLOCK[1] - BITS_A_BLOCK[0]))
        # A fit to the error of the best scalar quantiser for a unit Gaussian.
        lost = 4**-bits * (2.72 - 1.72 * torch.exp(-0.42 * bits))
        if self.training:
            unrepaired = torch.tensor(UNREPAIRED, device=latent.device)[:, None, None]
            lost = lost + (1 - lost) * (draws[1] < DAMAGED_SHARE) * draws[2] * LOST_ENERGY * unrepaired
        noise = (lost * (1 - lost) * variance + 1e-6).sqrt() * torch.randn_like(latent)
        return (1 - lost) * latent + noise, (lost * variance).sqrt()

    def graphs(self) -> dict[str, GraphSpec]:
        def analysis(secret: Tensor) -> Tensor:
            return self.codec.analyse(from_pixels(secret))

        def synthesis(latent: Tensor, error: Tensor) -> Tensor:
            return to_pixels(self.codec.synthesise(latent, error[None, :, None, None]))

        def writer(cover: Tensor, draft: Tensor) -> Tensor:
            stego = self.writer(cover.permute(0, 3, 1, 2).float(), draft.permute(0, 3, 1, 2).float())
            return stego.to(torch.uint8).permute(0, 2, 3, 1)

        drafted = {"cover": example_pixels(), "draft": example_pixels().to(torch.int8)}
        coded = {"latent": torch.zeros(1, PLANES, 32, 48), "error": torch.ones(PLANES)}
        return {
            "analysis": GraphSpec(analysis, {"secret": example_pixels()}, 2 * BLOCK),
            "synthesis": GraphSpec(synthesis, coded, 9 * BLOCK),
            "writer": GraphSpec(writer, drafted, 4),
        }


class Writer(nn.Module):
    """Sets each sample's two low bits. +2 and −2 give the same bits at the same error, so it is free to
    choose between them, and that choice is what the adversarial term trains."""

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.from_cover = nn.Conv2d(3, width, 4, stride=2, padding=1, bias=False)
        self.from_draft = nn.Conv2d(3, width, 4, stride=2, padding=1)
        self.to_preference = nn.Conv2d(width, 3 * 4, 3, padding=1)
        nn.init.zeros_(self.to_preference.weight)  # at first it keeps the draft's coin tosses
        nn.init.zeros_(self.to_preference.bias)  # type: ignore[arg-type]

    def forward(self, cover: Tensor, draft: Tensor) -> Tensor:
        """Cover and stego in 0…255. `draft` holds changes in −2…2 that give the right bits."""
        # Centred kernels see texture alone; brightness would swamp it.
        kernels = self.from_cover.weight - self.from_cover.weight.mean((2, 3), keepdim=True)
        texture = functional.conv2d(cover, kernels / 8, stride=2, padding=1)
        features = torch.tanh(texture + self.from_draft(draft))
        preference = functional.pixel_shuffle(self.to_preference(features), 2) + draft / 8
        choice = torch.where(preference > 0, 2.0, -2.0)
        if self.training:
            choice = straight_through(choice, 2 * torch.tanh(preference))
        stego = cover + torch.where(draft.abs() > 1, choice, draft)
        return torch.where(stego < 0, stego + 4, torch.where(stego > 255, stego - 4, stego))


def _water_fill(log_deviation: Tensor, budget: Tensor) -> Tensor:
    """Bits for each plane, summing to `budget`, that leave every coded plane the same error."""
    coded = torch.ones_like(log_deviation, dtype=torch.bool)
    for _ in range(math.ceil(math.log2(PLANES))):
        level = ((log_deviation * coded).sum(1, keepdim=True) - budget) / coded.sum(1, keepdim=True)
        coded = log_deviation > level
    return (log_deviation - level).clamp(min=0)
