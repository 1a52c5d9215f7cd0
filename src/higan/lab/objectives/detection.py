"""A steganalyser's training: plain classification."""

from torch import Tensor

from higan.lab.objectives.base import Metrics, Objective, classify


class DetectionObjective(Objective):
    """A batch is covers and their stegos."""

    def step(self, cover: Tensor, stego: Tensor, number: int, lr_factor: float) -> Metrics:
        loss, accuracy = classify(self.synced, cover, stego)
        self.descend(loss, lr_factor)
        return {"loss": loss.item(), "accuracy": accuracy}

    def validate(self, cover: Tensor, stego: Tensor) -> tuple[Metrics, list[Tensor]]:
        loss, accuracy = classify(self.network, cover, stego)
        sheet = cover, stego, (stego - cover).abs() * 10
        return {"loss": loss.item(), "accuracy": accuracy}, [row.expand(-1, 3, -1, -1) for row in sheet]
