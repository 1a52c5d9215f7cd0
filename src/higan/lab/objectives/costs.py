"""HIGAN's adversarial training at ±1: a network chooses `stealth`'s costs, against Xu-Net and ColourNet."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from higan.lab.networks import ColourNet, Detector, XuNet
from higan.lab.networks.base import straight_through, to_pixels
from higan.lab.objectives.base import Metrics, Objective
from higan.lab.objectives.losses import psnr
from higan.lab.recipe import AdversarialRecipe
from higan.methods.stealth.pixels.costs import followers, hill_costs
from higan.methods.stealth.pixels.message import TOGETHER_RATE

MIN_RATE = 0.2  # bits a pixel; rates are drawn from here up
CROPS_A_MOSAIC = 4  # they share one payload, as the smooth and busy parts of a photo do
BARRED = 30.0  # a log odds that never comes up


class CostObjective(Objective):
    """A batch is two sets of covers. An ideal code stands in for the real one.

    Besides fooling the discriminators, the network learns to be reversible: run on the stego, it should
    choose the steps that lead back to the cover. Steps that are as likely backwards as forwards leave the
    distribution of photos as it was (detailed balance), and that gives a gradient at every pixel.
    """

    recipe: AdversarialRecipe

    def detectors(self) -> dict[str, Detector]:
        return {"xunet_discriminator": XuNet(), "colournet_discriminator": ColourNet()}

    def step(self, first: Tensor, second: Tensor, number: int, lr_factor: float) -> Metrics:
        cover = torch.cat([first, second])
        stego, loss = self._embed(cover)
        metrics = {"stego_psnr": psnr(cover, stego), "reversal_loss": loss.item()}
        for name, discriminator in self.discriminators.items():
            if number % self.recipe.generator_steps == 0:
                metrics[f"{name}_accuracy"] = discriminator.learn(cover, stego, lr_factor)
            if self.recipe.gamma:
                # Squared, since a stego that looks cleaner than its cover is as easy to spot.
                before, after = discriminator.logits(cover, stego)
                loss = loss + self.recipe.gamma * (after - before.detach()).square().mean()
        self.descend(loss, lr_factor)
        return metrics | {"loss": loss.item()}

    def validate(self, first: Tensor, second: Tensor) -> tuple[Metrics, list[Tensor]]:
        cover = torch.cat([first, second])
        stego, loss = self._embed(cover)
        metrics = {"stego_psnr": psnr(cover, stego), "reversal_loss": loss.item()}
        return metrics, [cover, stego, (stego - cover).abs() * 255]

    def _embed(self, cover: Tensor) -> tuple[Tensor, Tensor]:
        """The stego, and how much less likely its steps are backwards than forwards, in nats a pixel."""
        pictures = to_pixels(cover).cpu().numpy()
        fixed_rule, follows = (
            torch.from_numpy(np.stack(list(map(rule, pictures)))).to(cover.device)
            for rule in (hill_costs, followers)
        )
        choices = Choices.of(cover, fixed_rule, *self.network(cover))
        rates = torch.empty_like(choices.costs[:, 0]).uniform_(MIN_RATE, TOGETHER_RATE)
        lambda_ = choices.find_lambda(rates)
        forwards = choices.log_chances(lambda_)
        steps = _draw(forwards.exp())
        changes = follows.permute(0, 3, 1, 2) * steps.reshape(fixed_rule.shape)[:, None]
        stego = (cover + changes / 255).clamp(0, 1)

        settled, taken = stego.detach(), steps.detach().long()[None]
        backwards = Choices.of(settled, fixed_rule, *self.synced(settled)).log_chances(lambda_.detach())
        return stego, (forwards.detach().gather(0, 1 + taken) - backwards.gather(0, 1 - taken)).mean()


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
            for halving in range(10):
                found += (bits(found) - rates).sign() * 4 / 2**halving
            slope = ((bits(found + 0.1) - bits(found)) / 0.1).clamp(max=-0.05)
        return straight_through(found, -bits(found) / slope).exp()


def _draw(chances: Tensor) -> Tensor:
    """Random steps, with the gradient of noise that has their mean and variance."""
    down, _, up = chances
    draw = torch.rand_like(down)
    steps = (draw < up).float() - (draw > 1 - down).float()
    mean = up - down
    deviation = ((up + down - mean**2).clamp(min=0) + 1e-6).sqrt()
    return straight_through(steps, mean + deviation * ((steps - mean) / deviation).detach())
