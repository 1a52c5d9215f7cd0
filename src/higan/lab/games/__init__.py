"""What one training step does, for each kind of network."""

from collections.abc import Callable
from typing import Any

from accelerate import Accelerator

from higan.lab.games.base import Figures, Game
from higan.lab.games.costs import CostGame
from higan.lab.games.detection import DetectionGame
from higan.lab.games.hiding import HidingGame
from higan.lab.recipe import Recipe

__all__ = ["GAMES", "Figures"]

GAMES: dict[str, Callable[[Any, Recipe, Accelerator], Game]] = {
    "plain": HidingGame,
    "keyed": HidingGame,
    "detector": DetectionGame,
    "costs": CostGame,
}
