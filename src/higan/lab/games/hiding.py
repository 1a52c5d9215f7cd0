"""The paper's game: an encoder and a decoder against Xu-Net."""

import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from higan.lab.games.base import Figures, Player, Rival
from higan.lab.games.losses import dissimilarity, psnr, squared_error
from higan.lab.networks import Hider, XuNet
from higan.lab.recipe import Recipe


class HidingGame:
    """Eq. 7–11. A batch is covers and secrets."""

    def __init__(self, hider: Hider, recipe: Recipe, engine: Accelerator) -> None:
        self.recipe = recipe
        self.player = Player(hider, recipe.optimiser, recipe.lr, recipe, engine)
        self.parts = self.player.parts("network")
        self.rival = None
        if recipe.discriminator:
            self.rival = Rival(XuNet(), recipe, engine)
            self.parts |= self.rival.parts("discriminator")

    def step(self, cover: Tensor, secret: Tensor, number: int, lr_factor: float) -> Figures:
        recipe = self.recipe
        stego, revealed = self.player.synced(cover, secret)
        figures = {"stego_psnr": psnr(cover, stego), "secret_psnr": psnr(secret, revealed)}

        if self.rival and number % recipe.generator_steps == 0:
            figures["discriminator_accuracy"] = self.rival.learn(cover, stego, lr_factor)

        loss = recipe.beta * self._loss(secret, revealed)  # Eq. 8
        if recipe.alpha:
            loss = loss + recipe.alpha * self._loss(cover, stego)  # Eq. 7
        if self.rival and recipe.gamma:
            _, logits = self.rival.logits(cover, stego)
            fooling = binary_cross_entropy_with_logits(logits, torch.zeros_like(logits))  # Eq. 9
            loss = loss + recipe.gamma * fooling  # Eq. 10
            figures["adversarial_loss"] = fooling.item()
        self.player.descend(loss, lr_factor)
        return figures | {"loss": loss.item()}

    def validate(self, cover: Tensor, secret: Tensor) -> tuple[Figures, list[Tensor]]:
        stego, revealed = self.player.network(cover, secret)
        figures = {"stego_psnr": psnr(cover, stego), "secret_psnr": psnr(secret, revealed.clamp(0, 1))}
        return figures, [cover, stego, (stego - cover).abs() * 10, secret, revealed]

    def _loss(self, original: Tensor, copy: Tensor) -> Tensor:
        recipe, errors = self.recipe, squared_error(original, copy)
        loss = (errors + recipe.floor).log().mean() if recipe.loss == "log" else errors.mean()
        return loss + recipe.ssim * dissimilarity(original, copy) if recipe.ssim else loss
