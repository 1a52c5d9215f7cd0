"""What one training step does: the paper's game for a hider, plain classification for a detector."""

from collections.abc import Callable
from functools import partial

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits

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
        figures = {"stego_psnr": psnr(cover, stego), "secret_psnr": psnr(secret, revealed)}

        if self.rival and number % recipe.generator_steps == 0:
            rival_loss, figures["discriminator_accuracy"] = classify(self.rival.synced, cover, stego.detach())
            self.rival.descend(rival_loss, lr_factor)  # Eq. 11

        loss = recipe.beta * self._loss(secret, revealed)  # Eq. 8
        if recipe.alpha:
            loss = loss + recipe.alpha * self._loss(cover, stego)  # Eq. 7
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
        figures = {"stego_psnr": psnr(cover, stego), "secret_psnr": psnr(secret, revealed.clamp(0, 1))}
        return figures, [cover, stego, (stego - cover).abs() * 10, secret, revealed]

    def _loss(self, original: Tensor, copy: Tensor) -> Tensor:
        recipe, errors = self.recipe, squared_error(original, copy)
        loss = (errors + recipe.floor).log().mean() if recipe.loss == "log" else errors.mean()
        return loss + recipe.ssim * dissimilarity(original, copy) if recipe.ssim else loss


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


def dissimilarity(first: Tensor, second: Tensor) -> Tensor:
    """1 − SSIM, with a 5 × 5 box for its window."""
    x, y = first - 0.5, second - 0.5  # centred, for float32's sake
    moments = avg_pool2d(torch.cat([x, y, x * x + y * y, x * y], 1), 5, stride=1)
    mean_x, mean_y, squares, products = moments.chunk(4, 1)
    brightness = 1 - (mean_x - mean_y) ** 2 / ((mean_x + 0.5) ** 2 + (mean_y + 0.5) ** 2 + 0.01**2)
    structure = (2 * (products - mean_x * mean_y) + 0.03**2) / (squares - mean_x**2 - mean_y**2 + 0.03**2)
    return 1 - (brightness * structure).mean()


def psnr(first: Tensor, second: Tensor) -> float:
    errors = squared_error(first, second.detach()).clamp(min=1e-3)
    return (10 * torch.log10(255**2 / errors)).mean().item()
