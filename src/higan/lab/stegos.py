"""Covers and their stegos, for training and testing a detector."""

from dataclasses import dataclass

from higan.lab.photos import Batches


@dataclass(frozen=True)
class StegoSource:
    name: str


class StegoBatches(Batches):
    pass
