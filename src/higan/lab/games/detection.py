"""A steganalyser's training: plain classification."""

from accelerate import Accelerator
from torch import Tensor

from higan.lab.games.base import Figures, Player, classify
from higan.lab.networks import Detector
from higan.lab.recipe import Recipe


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
