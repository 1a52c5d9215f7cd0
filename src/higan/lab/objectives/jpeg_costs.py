"""HIGAN's game in a JPEG: a network chooses `stealth`'s costs and directions, against a JPEG Xu-Net."""

import torch
from torch import Tensor

from higan.lab.jpeg_covers import decoded, jpeg_covers
from higan.lab.networks import Detector, JpegXuNet
from higan.lab.objectives.base import Metrics, Objective
from higan.lab.objectives.costs import BARRED, random_steps

LAMBDAS = (0.5, 1.2)  # as shares of the quiet limit's; the discriminator learns from the loud ones
ANCHOR = 1.0  # the pull towards the fixed rule, since reversibility leaves a change's overall chance free


class JpegCostObjective(Objective):
    """As `CostObjective`: an ideal code stands in for the real one, and the steps must be reversible."""

    def detectors(self) -> dict[str, Detector]:
        return {"discriminator": JpegXuNet()}

    def step(self, first: Tensor, second: Tensor, number: int, lr_factor: float) -> Metrics:
        cover, stego, loss, bits, metrics = self._embed(torch.cat([first, second]))
        for discriminator in self.discriminators.values():
            if number % self.recipe.generator_steps == 0:
                metrics["accuracy"] = discriminator.learn(cover, stego, lr_factor)
            if self.recipe.gamma:
                before, after = discriminator.logits(cover, stego)
                # For each bit, or it would pay to carry less. Squared, since too clean is as easy to spot.
                shift = (after - before.detach()).mean() * bits.detach() / bits
                loss = loss + self.recipe.gamma * shift.square()
        self.descend(loss, lr_factor)
        return metrics | {"loss": loss.item()}

    def validate(self, first: Tensor, second: Tensor) -> tuple[Metrics, list[Tensor]]:
        cover, stego, _, _, metrics = self._embed(torch.cat([first, second]))
        return metrics, [luma.expand(-1, 3, -1, -1) for luma in (cover, stego, (stego - cover).abs() * 50)]

    def _embed(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Metrics]:
        """The lumas of cover and stego, how much less likely the steps are backwards, and their entropy."""
        cover, steps = jpeg_covers(pictures)
        lambdas = torch.empty_like(steps[:, :1]).uniform_(*LAMBDAS)
        with torch.set_grad_enabled(self.network.training and self.recipe.gamma > 0):
            forwards = _log_chances(lambdas, *self.network(cover, steps))
            chances = forwards.exp()
            changes = random_steps(chances)
        stego, taken = cover + changes, changes.detach().long()[None]

        costs, correction, polarities = self.synced(stego.detach(), steps)
        backwards = _log_chances(lambdas, costs, correction, polarities)
        reversal = (forwards.detach().gather(0, 1 + taken) - backwards.gather(0, 1 - taken)).mean()
        anchor = ((1 - chances[1].detach()) * correction.square()).mean()
        metrics = {"reversal_loss": reversal.item(), "changed": taken.count_nonzero().item() / taken.numel()}
        before, after = ((decoded(coefficients, steps) + 128) / 255 for coefficients in (cover, stego))
        return before, after, reversal + ANCHOR * anchor, -(chances * forwards).mean(), metrics


def _log_chances(lambdas: Tensor, costs: Tensor, correction: Tensor, polarities: Tensor) -> Tensor:
    """[3, ...]: of a step down, none, and a step up."""
    costs = (lambdas * costs * correction.exp()).clamp(max=BARRED)
    return torch.stack([-costs - polarities, torch.zeros_like(costs), polarities - costs]).log_softmax(0)
