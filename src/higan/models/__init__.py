"""Trained networks as the base install runs them: cards, ONNX Runtime and tiles."""

from higan.models.cards import (
    CARD_FILE,
    GRAPHS,
    HIDING_KINDS,
    RUN_MODEL_FOLDER,
    SHIPPED,
    Model,
    load_model,
    shipped_names,
)
from higan.models.runtime import Graph
