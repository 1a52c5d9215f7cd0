"""What one training step does: the paper's game for a hider, plain classification for a detector."""

from collections.abc import Callable
from functools import partial

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from higan.lab.checkpoint import Parts
from higan.lab.networks import Detector, Hider, XuNet
from higan.lab.recipe import Recipe
from higan.lab.soap import Soap

Figures = dict[str, float]

OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "adamax": torch.optim.Adamax,
    "sgd": torch.optim.SGD,
    "soap": Soap,
}


class Player:
    """A network, its optimiser and its first learning rate, on the accelerator."""

    def __init__(
        self, network: nn.Module, optimiser: str, lr: float, recipe: Recipe, engine: Accelerator
    ) -> None:
        self.network = network.to(engine.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.lr, self.clip, self.engine = lr, recipe.clip, engine
        self.optimiser = OPTIMISERS[optimiser](network.parameters(), lr=lr, weight_decay=recipe.weight_decay)
        self.synced, self._stepper = engine.prepare(network, self.optimiser)

    def descend(self, loss: Tensor, lr_factor: float) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = self.lr * lr_factor
        self.engine.backward(loss)
        if self.clip:
            self.engine.clip_grad_norm_(self.network.parameters(), self.clip)
        self._stepper.step()
        self._stepper.zero_grad()

    def parts(self, name: str) -> Parts:
        return {name: self.network, f"{name}_optimiser": self.optimiser}


class HidingGame:
    """Eq. 7–11. A batch is covers and secrets."""

    def __init__(self, hider: Hider, recipe: Recipe, engine: Accelerator) -> None:
        self.recipe = recipe
        self.player = Player(hider, recipe.optimiser, recipe.lr, recipe, engine)
        self.parts = self.player.parts("network")
        self.rival = None
        if recipe.discriminator:
            self.rival = Player(
                XuNet(), recipe.discriminator_optimiser, recipe.discriminator_lr, recipe, engine
            )
            self.parts |= self.rival.parts("discriminator")

    def step(self, cover: Tensor, secret: Tensor, number: int, lr_factor: float) -> Figures:
        recipe = self.recipe
        stego, revealed = self.player.synced(cover, secret)
        cover_error, secret_error = squared_error(cover, stego), squared_error(secret, revealed)
        figures = {"stego_psnr": psnr(cover_error), "secret_psnr": psnr(secret_error)}

        if self.rival and number % recipe.generator_steps == 0:
            rival_loss, figures["discriminator_accuracy"] = classify(self.rival.synced, cover, stego.detach())
            self.rival.descend(rival_loss, lr_factor)  # Eq. 11

        loss = recipe.beta * self._loss(secret_error)  # Eq. 8
        if recipe.alpha:
            loss = loss + recipe.alpha * self._loss(cover_error)  # Eq. 7
        if self.rival and recipe.gamma:
            self.rival.network.requires_grad_(False)
            # Covers ride along because batch norm must see the mix that it was trained on.
            logits = self.rival.network(torch.cat([cover, stego]))[len(cover) :]
            self.rival.network.requires_grad_(True)
            fooling = binary_cross_entropy_with_logits(logits, torch.zeros_like(logits))  # Eq. 9
            loss = loss + recipe.gamma * fooling  # Eq. 10
            figures["adversarial_loss"] = fooling.item()
        self.player.descend(loss, lr_factor)
        return figures | {"loss": loss.item()}

    def validate(self, cover: Tensor, secret: Tensor) -> tuple[Figures, list[Tensor]]:
        """Figures, and the rows of a sample sheet."""
        stego, revealed = self.player.network(cover, secret)
        figures = {
            "stego_psnr": psnr(squared_error(cover, stego)),
            "secret_psnr": psnr(squared_error(secret, revealed.clamp(0, 1))),
        }
        return figures, [cover, stego, (stego - cover).abs() * 10, secret, revealed]

    def _loss(self, errors: Tensor) -> Tensor:
        return (errors + self.recipe.floor).log().mean() if self.recipe.loss == "log" else errors.mean()


class DetectionGame:
    """A batch is covers and their stegos."""

    def __init__(self, detector: Detector, recipe: Recipe, engine: Accelerator) -> None:
        self.player = Player(detector, recipe.optimiser, recipe.lr, recipe, engine)
        self.parts = self.player.parts("network")

    def step(self, cover: Tensor, stego: Tensor, number: int, lr_factor: float) -> Figures:
        loss, accuracy = classify(self.player.synced, cover, stego)
        self.player.descend(loss, lr_factor)
        return {"loss": loss.item(), "accuracy": accuracy}

    def validate(self, cover: Tensor, stego: Tensor) -> tuple[Figures, list[Tensor]]:
        loss, accuracy = classify(self.player.network, cover, stego)
        return {"loss": loss.item(), "accuracy": accuracy}, [cover, stego, (stego - cover).abs() * 10]


def classify(detector: nn.Module, cover: Tensor, stego: Tensor) -> tuple[Tensor, float]:
    """The cross-entropy and the accuracy."""
    logits = detector(torch.cat([cover, stego]))
    is_stego = torch.arange(len(logits), device=logits.device) >= len(cover)
    accuracy = ((logits > 0) == is_stego).float().mean().item()
    return binary_cross_entropy_with_logits(logits, is_stego.float()), accuracy


def squared_error(first: Tensor, second: Tensor) -> Tensor:
    """Each picture's mean, in 8-bit levels."""
    return ((first - second) * 255).square().mean((1, 2, 3))


def psnr(errors: Tensor) -> float:
    return (10 * torch.log10(255**2 / errors.clamp(min=1e-3))).mean().item()
