"""What the trainer asks of an objective, and the networks that learn under one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from higan.lab.checkpoint import Parts
from higan.lab.networks import Detector
from higan.lab.recipe import AdversarialRecipe
from higan.lab.soap import Soap

Metrics = dict[str, float]

OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": partial(torch.optim.Adam, fused=True),
    "adamax": torch.optim.Adamax,
    "sgd": torch.optim.SGD,
    "soap": Soap,
}


class Learner:
    """A network, its optimiser and its first learning rate, on the accelerator."""

    def __init__(self, network: nn.Module, method: str, lr: float, recipe: Any, engine: Accelerator) -> None:
        self.network = network.to(engine.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.lr, self.recipe, self.engine = lr, recipe, engine
        self.optimiser = OPTIMISERS[method](network.parameters(), lr=lr, weight_decay=recipe.weight_decay)
        self.synced, self._stepper = engine.prepare(network, self.optimiser)

    def descend(self, loss: Tensor, lr_factor: float) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = self.lr * lr_factor
        self.engine.backward(loss)
        if self.recipe.clip:
            self.engine.clip_grad_norm_(self.network.parameters(), self.recipe.clip)
        self._stepper.step()
        self._stepper.zero_grad()


class Objective(Learner):
    """The network in training, which is the generator where there are discriminators."""

    def __init__(self, network: nn.Module, recipe: Any, engine: Accelerator) -> None:
        super().__init__(network, recipe.optimiser, recipe.lr, recipe, engine)
        detectors = self.detectors() if getattr(recipe, "discriminator", False) else {}
        self.discriminators = {name: Discriminator(detectors[name], recipe, engine) for name in detectors}
        self.parts: Parts = {}  # what a checkpoint holds
        for name, learner in {"network": self, **self.discriminators}.items():
            self.parts |= {name: learner.network, f"{name}_optimiser": learner.optimiser}

    def detectors(self) -> dict[str, Detector]:
        """Fresh discriminators, by their names in a checkpoint."""
        raise NotImplementedError

    def step(self, first: Tensor, second: Tensor, /, number: int, lr_factor: float) -> Metrics:
        raise NotImplementedError

    def validate(self, first: Tensor, second: Tensor, /) -> tuple[Metrics, list[Tensor]]:
        """Metrics, and the rows of a sample sheet."""
        raise NotImplementedError


class Discriminator(Learner):
    def __init__(self, detector: Detector, recipe: AdversarialRecipe, engine: Accelerator) -> None:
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
