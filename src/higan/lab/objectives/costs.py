"""HIGAN's adversarial training at ±1: a network chooses `stealth`'s costs, against ColourNet."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from higan.lab.networks import ColourNet, Detector
from higan.lab.networks.base import straight_through, to_pixels
from higan.lab.objectives.base import Metrics, Objective
from higan.lab.objectives.losses import psnr
from higan.lab.recipe import AdversarialRecipe
from higan.methods.stealth.pixels.costs import REACH, step_costs

RATES = 0.4, 0.7  # bits a pixel; past the quiet limit, so that the discriminator has something to learn
NUDGE = 0.3  # levels
STRAYING = 0.01  # the price of leaving the fixed rule, which keeps the costs from chasing one discriminator
CROPS_A_MOSAIC = 4  # they share one payload, as the smooth and busy parts of a photo do
BARRED = 30.0  # a log odds that never comes up


class CostObjective(Objective):
    """A batch is two sets of covers. An ideal code stands in for the real one.

    Besides fooling the discriminator, the network learns to be reversible. Steps that are as likely backwards
    as forwards leave the distribution of photos as it was (detailed balance), and for that the polarity must
    be half the slope of a photo's log density. Sliced score matching (Song et al. 2019) learns that slope.
    """

    recipe: AdversarialRecipe

    def detectors(self) -> dict[str, Detector]:
        return {"colournet_discriminator": ColourNet()}

    def step(self, first: Tensor, second: Tensor, number: int, lr_factor: float) -> Metrics:
        cover = torch.cat([first, second])
        stego, loss = self._embed(cover)
        metrics = {"stego_psnr": psnr(cover, stego), "score_loss": loss.item()}
        for name, discriminator in self.discriminators.items():
            if number % self.recipe.generator_steps == 0:
                metrics[f"{name}_accuracy"] = discriminator.learn(cover, stego, lr_factor)
            if self.recipe.gamma:
                before, after = discriminator.logits(cover, stego)
                loss = loss + self.recipe.gamma * (after - before).mean()
        self.descend(loss, lr_factor)
        return metrics | {"loss": loss.item()}

    def validate(self, first: Tensor, second: Tensor) -> tuple[Metrics, list[Tensor]]:
        cover = torch.cat([first, second])
        stego, loss = self._embed(cover)
        metrics = {"stego_psnr": psnr(cover, stego), "score_loss": loss.item()}
        return metrics, [cover, stego, (stego - cover).abs() * 255]

    def _embed(self, cover: Tensor) -> tuple[Tensor, Tensor]:
        """The stego, and the score matching loss of the pixels that are likely to change."""
        planes = (cover * 255).round().byte().transpose(0, 1).cpu().numpy()
        margins = [(0, 0), (0, 0), (REACH, REACH), (REACH, REACH)]
        fixed, red, blue = map(torch.from_numpy, step_costs(np.pad(planes, margins, "symmetric")))
        fixed, direction = fixed.to(cover), torch.stack([red, torch.ones_like(red), blue], 1).to(cover) / 255

        # Either side of the cover: the mean is the answer for the cover, and the difference is its slope.
        signs = torch.randn_like(fixed).sign()
        nudge = NUDGE * direction * signs[:, None]
        corrections, polarities = self.synced(torch.cat([cover + nudge, cover - nudge]))
        correction, (above, below) = corrections.unflatten(0, (2, -1)).mean(0), polarities.chunk(2)
        mismatch = (above.square() + below.square()) / 2 + signs * (above - below) / (2 * NUDGE)

        choices = Choices.of(cover, fixed, correction, (above + below).detach() / 2)
        rates = torch.empty_like(choices.costs[:, 0]).uniform_(*RATES)
        chances = choices.log_chances(choices.find_lambda(rates)).exp()
        stego = (cover + direction * random_steps(chances).reshape(fixed.shape)[:, None]).clamp(0, 1)
        weights = 1 - chances[1].detach().reshape_as(mismatch)
        return stego, 100 * (weights * mismatch).mean() + STRAYING * correction.square().mean()


class Choices(NamedTuple):
    """What `syndrome.embed` is given. Each is [mosaics, pixels]."""

    costs: Tensor
    polarities: Tensor
    green: Tensor

    @classmethod
    def of(cls, pictures: Tensor, fixed_rule: Tensor, correction: Tensor, polarities: Tensor) -> "Choices":
        mosaics = len(pictures) // math.gcd(len(pictures), CROPS_A_MOSAIC)
        planes = fixed_rule, correction, polarities, to_pixels(pictures)[..., 1]
        fixed_rule, correction, polarities, green = (plane.reshape(mosaics, -1) for plane in planes)
        # λ undoes a common factor, which would otherwise drift to the correction's bound.
        return cls(fixed_rule * (correction - correction.mean(1, keepdim=True)).exp(), polarities, green)

    def log_chances(self, lambda_: Tensor) -> Tensor:
        """[3, mosaics, pixels]: of a step down, none, and a step up."""
        costs = (self.costs * lambda_[:, None]).clamp(max=BARRED)
        down = -costs - self.polarities - BARRED * (self.green == 0)
        up = -costs + self.polarities - BARRED * (self.green == 255)
        return torch.stack([down, torch.zeros_like(costs), up]).log_softmax(0)

    def find_lambda(self, rates: Tensor) -> Tensor:
        """At which each mosaic carries its rate. Its gradient says that what is saved here is spent there."""
        sample = Choices(*(plane[:, ::7] for plane in self))

        def bits(log_lambda: Tensor) -> Tensor:
            logs = sample.log_chances(log_lambda.exp())
            return -(logs.exp() * logs).sum(0).mean(1) / math.log(2)

        with torch.no_grad():
            found = torch.zeros_like(rates)
            for halving in range(11):
                found += (bits(found) - rates).sign() * 8 / 2**halving
            slope = ((bits(found + 0.1) - bits(found)) / 0.1).clamp(max=-0.05)
        return straight_through(found, -bits(found) / slope).exp()


def random_steps(chances: Tensor) -> Tensor:
    """Drawn from chances[3, ...], with the gradient of noise that has their mean and variance."""
    down, _, up = chances
    draw = torch.rand_like(down)
    steps = (draw < up).float() - (draw > 1 - down).float()
    mean = up - down
    deviation = ((up + down - mean**2).clamp(min=0) + 1e-6).sqrt()
    return straight_through(steps, mean + deviation * ((steps - mean) / deviation).detach())
