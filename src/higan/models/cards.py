"""A trained network as the base install sees it: ONNX files, and the card that vouches for them."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from higan.errors import ModelError
from higan.files import shown
from higan.models.runtime import Graph

CARD_FILE = "card.json"
SHIPPED = Path(__file__).parents[1] / "weights"
RUN_MODEL_FOLDER = "model"
GRAPHS = {
    "keyed": ["analysis", "writer", "synthesis"],
    "plain": ["encoder", "decoder"],
    "detector": ["detector"],
    "costs": ["costs"],
    "jpeg-costs": ["costs"],
}
HIDING_KINDS = ("keyed", "plain", "costs", "jpeg-costs")


@dataclass(frozen=True)
class Model:
    kind: str  # a key of `GRAPHS`
    multiple: int  # sides must be multiples of this
    graphs: dict[str, Graph]
    folder: Path
    card: dict[str, Any]


def load_model(name: str | Path, *kinds: str) -> Model:
    """A shipped model by name, or a run or model folder by path. It must be of one of `kinds`."""
    folder = Path(name)
    if name in shipped_names():
        if os.path.isfile(folder / CARD_FILE) or os.path.isfile(folder / RUN_MODEL_FOLDER / CARD_FILE):
            raise ModelError(f"{name} is both a shipped model and one in this folder; yours is ./{name}")
        folder = SHIPPED / name
    try:
        if folder.is_file():  # the card, a graph or the checkpoint stands for its folder
            folder = folder.parent
        if (folder / RUN_MODEL_FOLDER).is_dir():
            folder /= RUN_MODEL_FOLDER
        card = json.loads((folder / CARD_FILE).read_bytes())
        facts = {graph: card["graphs"][graph] for graph in GRAPHS[card["kind"]]}
        graphs = {
            graph: Graph(folder / f"{graph}.onnx", str(facts[graph]["sha256"]), int(facts[graph]["halo"]))
            for graph in facts
        }
        if card["kind"] == "detector" and "patch" not in card:  # 1.0.0 left it to the recipe
            recipe = card["stages"][-1]["recipe"]
            card["patch"] = recipe["crop"] or recipe["patch"] or recipe["size"]
        model = Model(str(card["kind"]), int(card["multiple"]), graphs, folder, card)
    except OSError:
        choices = ", ".join(shipped_names())
        raise ModelError(
            f"no model at {shown(name)}: give a finished run of `higan train`, or one of {choices}"
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ModelError(f"{shown(folder / CARD_FILE)} is not a model card") from None
    if model.kind not in kinds:
        raise ModelError(
            f"{shown(name)} is a {shown(model.kind)} model; this needs a {' or '.join(kinds)} one"
        )
    return model


def shipped_names() -> list[str]:
    return sorted(card.parent.name for card in SHIPPED.glob(f"*/{CARD_FILE}"))
