"""The paper's objective: an encoder and a decoder against Xu-Net."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits

from higan.lab.networks import Detector, XuNet
from higan.lab.objectives.base import Metrics, Objective
from higan.lab.objectives.losses import dissimilarity, psnr, squared_error
from higan.lab.recipe import HidingRecipe


class HidingObjective(Objective):
    """Eq. 7–11. A batch is covers and secrets."""

    recipe: HidingRecipe

    def detectors(self) -> dict[str, Detector]:
        return {"discriminator": XuNet(per_channel=self.recipe.per_channel_discriminator)}

    def step(self, cover: Tensor, secret: Tensor, number: int, lr_factor: float) -> Metrics:
        recipe, discriminator = self.recipe, self.discriminators.get("discriminator")
        stego, revealed = self.synced(cover, secret)
        metrics = {"stego_psnr": psnr(cover, stego), "secret_psnr": psnr(secret, revealed)}

        if discriminator and number % recipe.generator_steps == 0:
            metrics["discriminator_accuracy"] = discriminator.learn(cover, stego, lr_factor)

        loss = recipe.beta * self._loss(secret, revealed)  # Eq. 8
        if recipe.alpha:
            loss = loss + recipe.alpha * self._loss(cover, stego)  # Eq. 7
        if recipe.low_frequency:
            loss = loss + recipe.low_frequency * self._loss(avg_pool2d(cover, 2), avg_pool2d(stego, 2))
        if discriminator and recipe.gamma:
            _, logits = discriminator.logits(cover, stego)
            fooling = binary_cross_entropy_with_logits(logits, torch.zeros_like(logits))  # Eq. 9
            loss = loss + recipe.gamma * fooling  # Eq. 10
            metrics["adversarial_loss"] = fooling.item()
        self.descend(loss, lr_factor)
        return metrics | {"loss": loss.item()}

    def validate(self, cover: Tensor, secret: Tensor) -> tuple[Metrics, list[Tensor]]:
        stego, revealed = self.network(cover, secret)
        metrics = {"stego_psnr": psnr(cover, stego), "secret_psnr": psnr(secret, revealed.clamp(0, 1))}
        return metrics, [cover, stego, (stego - cover).abs() * 10, secret, revealed]

    def _loss(self, original: Tensor, copy: Tensor) -> Tensor:
        recipe, errors = self.recipe, squared_error(original, copy)
        loss = (errors + recipe.floor).log().mean() if recipe.loss == "log" else errors.mean()
        return loss + recipe.ssim * dissimilarity(original, copy) if recipe.ssim else loss
