"""A trained network as the base install sees it: ONNX files, and the card that vouches for them."""

import hashlib
import json
import os
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from higan.errors import ModelError
from higan.files import shown

CARD_FILE = "card.json"
SHIPPED = Path(__file__).parents[1] / "weights"
RUN_MODEL_FOLDER = "model"
GRAPHS = {
    "keyed": ["analysis", "writer", "synthesis"],
    "plain": ["encoder", "decoder"],
    "detector": ["detector"],
    "costs": ["costs"],
}
HIDING_KINDS = ("keyed", "plain", "costs")


@dataclass(frozen=True)
class Graph:
    path: Path
    sha256: str
    halo: int  # an output depends on inputs up to this many pixels away

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        with _loading:
            session = _session(self)
        return session.run(None, inputs)[0]

    def read(self) -> bytes:
        """The ONNX file, checked against the card."""
        try:
            weights = self.path.read_bytes()
        except OSError:
            raise ModelError(f"{shown(self.path)} is missing") from None
        if hashlib.sha256(weights).hexdigest() != self.sha256:
            raise ModelError(f"{shown(self.path)} does not match the checksum on its card")
        return weights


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


_loading = threading.Lock()


@lru_cache(maxsize=12)
def _session(graph: Graph) -> Any:
    # Read at the import. Without it, ONNX Runtime reports to its maker and keeps a device id on disk.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # a tenth of a second, which `robust` need not pay

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # tiles run side by side, which scales better
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # tiles differ in shape, and each shape would keep a block of memory
    # TF32 has too few digits for a picture to come back the same on every machine.
    cuda = [("CUDAExecutionProvider", {"use_tf32": 0})]
    providers = cuda if "CUDAExecutionProvider" in onnxruntime.get_available_providers() else []
    return onnxruntime.InferenceSession(graph.read(), options, providers=[*providers, "CPUExecutionProvider"])
