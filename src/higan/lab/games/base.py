"""What the trainer asks of a game, and the networks that play in one."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from higan.lab.checkpoint import Parts
from higan.lab.networks import Detector
from higan.lab.recipe import Recipe
from higan.lab.soap import Soap

Figures = dict[str, float]

OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "adamax": torch.optim.Adamax,
    "sgd": torch.optim.SGD,
    "soap": Soap,
}


class Game(Protocol):
    parts: Parts  # what a checkpoint holds

    def step(self, first: Tensor, second: Tensor, /, number: int, lr_factor: float) -> Figures: ...

    def validate(self, first: Tensor, second: Tensor, /) -> tuple[Figures, list[Tensor]]:
        """Figures, and the rows of a sample sheet."""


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


class Rival(Player):
    """A discriminator."""

    def __init__(self, detector: Detector, recipe: Recipe, engine: Accelerator) -> None:
        super().__init__(detector, recipe.discriminator_optimiser, recipe.discriminator_lr, recipe, engine)

    def learn(self, cover: Tensor, stego: Tensor, lr_factor: float) -> float:
        """One step on Eq. 11. Returns the accuracy."""
        loss, accuracy = classify(self.synced, cover, stego.detach())
        self.descend(loss, lr_factor)
        return accuracy

    def logits(self, cover: Tensor, stego: Tensor) -> tuple[Tensor, ...]:
        """Of both, with a gradient for the pictures alone. Batch norm must see the mix that it trained on."""
        self.network.requires_grad_(False)
        logits = self.network(torch.cat([cover, stego]))
        self.network.requires_grad_(True)
        return logits.chunk(2)


def classify(detector: nn.Module, cover: Tensor, stego: Tensor) -> tuple[Tensor, float]:
    """The cross-entropy and the accuracy."""
    logits = detector(torch.cat([cover, stego]))
    is_stego = torch.arange(len(logits), device=logits.device) >= len(cover)
    accuracy = ((logits > 0) == is_stego).float().mean().item()
    return binary_cross_entropy_with_logits(logits, is_stego.float()), accuracy
