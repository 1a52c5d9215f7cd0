"""A training run from start to end: its folder, its split, its starting weights and its exported model."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from higan.errors import OutputError, UsageError
from higan.files import make_folder, write_file
from higan.lab.checkpoint import CHECKPOINT_FILE, Checkpoint, grow_from
from higan.lab.embedders import Embedder
from higan.lab.export import export, exported_weights
from higan.lab.networks import Network, build
from higan.lab.photos import SPLIT_FILE, Batches, Split, fingerprint, split_photos
from higan.lab.recipe import DetectorRecipe, Recipe
from higan.lab.stegos import StegoBatches
from higan.lab.trainer import Progress, Trainer, start_engine
from higan.models import CARD_FILE, GRAPHS, RUN_MODEL_FOLDER, load_model, shipped_names


def train(
    photos: Path,
    run: Path,
    recipe: Recipe,
    *,
    init: str | Path | None = None,
    against: list[Embedder] | Path | None = None,
    tell: Callable[[str], None] = print,
) -> None:
    """Train into the folder `run`, or resume what it holds.

    A detector trains `against` some hiders, or a folder of stegos that are named like their covers.
    """
    torch.manual_seed(recipe.seed)
    network = build(recipe.network, recipe.options)
    if isinstance(recipe, DetectorRecipe) != (against is not None):
        raise UsageError("a detector, and only a detector, needs --against or --stegos")
    if (recipe.crop or recipe.size) % network.multiple or recipe.size % network.multiple:
        raise UsageError(f"{recipe.network} needs a size and a crop that are multiples of {network.multiple}")

    engine = start_engine()
    with engine.main_process_first():
        split = _recorded_split(photos, run, recipe.seed, init)
        if isinstance(recipe, DetectorRecipe) and against:
            batches: Batches = StegoBatches(photos, split, recipe, against)
        else:
            batches = Batches(photos, split, recipe)
    for cause in split.unreadable.values() if engine.is_main_process else ():
        tell(f"skipped: {cause}")

    trainer = Trainer(network, recipe, batches, run, engine)
    trainer.progress.sources = _sources(against)
    if (run / CHECKPOINT_FILE).exists():
        trainer.resume(Checkpoint.load(run / CHECKPOINT_FILE))
        tell(f"resuming at step {trainer.progress.steps}")
    elif init is not None:
        trainer.progress.earlier = _start_from(init, network, trainer)
    trainer.fit(tell)

    if engine.is_main_process:
        stage = trainer.progress.stage(recipe.model_dump())
        stage |= {"photos": len(split.train), "device": engine.device.type, "processes": engine.num_processes}
        facts: dict[str, Any] = {"stages": [*trainer.progress.earlier, stage]}
        if isinstance(recipe, DetectorRecipe):  # at another side, its padding would mislead it
            facts["patch"] = recipe.crop or recipe.patch or recipe.size
        _export_once(engine.unwrap_model(network), run / RUN_MODEL_FOLDER, facts, tell)
        tell(f"Trained {run}.")
    engine.wait_for_everyone()


def _recorded_split(photos: Path, run: Path, seed: int, init: str | Path | None) -> Split:
    if (run / SPLIT_FILE).exists():
        split = Split.of_run(run)
        paths, seen = [photos / name for name in split.train[:: len(split.train) // 20 + 1]], set(split.seen)
        if not all(path.is_file() and fingerprint(path) in seen for path in paths):
            raise UsageError(f"{run} was started on other photos; use a new folder")
        return split
    if run.is_file() or any(run.glob("*")):
        raise OutputError(f"{run} is neither empty nor a training run; choose a new folder")
    split = split_photos(photos, seed)
    earlier = None if init is None else _run_behind(init) or load_model(init, *GRAPHS).folder.parent
    if earlier and (earlier / SPLIT_FILE).exists():  # what the starting weights saw must not be scored either
        split = replace(split, seen=sorted({*split.seen, *Split.of_run(earlier).seen}))
    make_folder(run)
    write_file(run / SPLIT_FILE, json.dumps(asdict(split), indent=1).encode(), force=True)
    return split


def _sources(against: list[Embedder] | Path | None) -> dict[str, Any]:
    if isinstance(against, list):
        return {"against": [Path(embedder.name).name for embedder in against], "rate": against[0].rate}
    return {"against": [against.name]} if against else {}


def _run_behind(init: str | Path | None) -> Path | None:
    """The run that `init` names, by its folder, its checkpoint or its model."""
    if init is None or init in shipped_names():
        return None
    path = Path(init)
    folders = [path, path.parent] if path.name in (CHECKPOINT_FILE, RUN_MODEL_FOLDER) else [path]
    return next((folder for folder in folders if os.path.isfile(folder / CHECKPOINT_FILE)), None)


def _start_from(init: str | Path, network: Network, trainer: Trainer) -> list[dict[str, Any]]:
    """Load a run's or a model's weights, and return the stages that made them."""
    run = _run_behind(init)
    if run is None:
        model = load_model(init, network.kind)
        # Buffers that the constructor computes; ONNX files hold them and checkpoints do not.
        constants = dict(network.named_buffers()).keys() - network.state_dict().keys()
        weights = exported_weights(model)
        grow_from(network, {name: weights[name] for name in weights.keys() - constants})
        return model.card["stages"]
    checkpoint = Checkpoint.load(run / CHECKPOINT_FILE)  # it has full precision, and the discriminator
    grow_from(network, checkpoint.tensors["network"])
    stored = {name for name in checkpoint.tensors if name.endswith("discriminator")}
    checkpoint.restore({name: part for name, part in trainer.objective.parts.items() if name in stored})
    progress = Progress(**checkpoint.facts["progress"])
    return [*progress.earlier, progress.stage(checkpoint.facts["recipe"])]


def _export_once(network: Network, folder: Path, facts: dict[str, Any], tell: Callable[[str], None]) -> None:
    """A lengthened run keeps its earlier model, since stegos open only with the one that made them."""
    if (folder / CARD_FILE).exists():
        steps = load_model(folder, network.kind).card["stages"][-1]["steps"]
        if steps == facts["stages"][-1]["steps"]:
            return
        tell(f"the earlier model is now {folder.rename(folder.with_name(f'{folder.name}-{steps}'))}")
    export(network, folder, facts)
