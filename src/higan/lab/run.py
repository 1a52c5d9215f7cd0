"""A training run from start to end: its folder, its split, its starting weights and its exported model."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from higan.errors import OutputError, UsageError
from higan.files import make_folder, write_file
from higan.lab.batches import Batches
from higan.lab.checkpoint import CHECKPOINT_FILE, Checkpoint, grow_from
from higan.lab.embedders import Embedder
from higan.lab.export import export, exported_weights
from higan.lab.networks import Detector, Network, build
from higan.lab.photos import SPLIT_FILE, Split, fingerprint, split_photos
from higan.lab.recipe import DetectorRecipe, Recipe
from higan.lab.steganalysis import judge, pair_logits
from higan.lab.stegos import StegoBatches
from higan.lab.trainer import Progress, Trainer, start_engine
from higan.models import CARD_FILE, GRAPHS, RUN_MODEL_FOLDER, load_model, shipped_names

TEST_FILE = "test.json"
MAX_TEST_PAIRS = 400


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

    engine = start_engine(recipe.mixed_precision)
    with engine.main_process_first():
        split = _recorded_split(photos, run, recipe.seed, init)
    batches = Batches(photos, split, recipe)
    if isinstance(recipe, DetectorRecipe) and isinstance(network, Detector) and against:
        batches = StegoBatches(photos, split, recipe, against, network)
    for cause in split.unreadable.values() if engine.is_main_process else ():
        tell(f"skipped: {cause}")

    resuming = (run / CHECKPOINT_FILE).exists()
    if isinstance(batches, StegoBatches) and not resuming:
        batches.detector.solve(batches.pairs)
    trainer = Trainer(network, recipe, batches, run, engine)
    trainer.progress.sources = _sources(against)
    if resuming:
        trainer.resume(Checkpoint.load(run / CHECKPOINT_FILE))
        tell(f"resuming at step {trainer.progress.steps}")
    elif init is not None:
        trainer.progress.earlier = _start_from(init, network, trainer)
    trainer.fit(tell)

    if engine.is_main_process:
        stage = trainer.progress.stage(recipe.model_dump())
        stage |= {"photos": len(split.train), "device": engine.device.type, "processes": engine.num_processes}
        facts: dict[str, Any] = {"stages": [*trainer.progress.earlier, stage]}
        if isinstance(
            batches, StegoBatches
        ):  # at another side than it trained on, its padding would mislead it
            facts |= {"patch": recipe.crop or batches.side, "reads": batches.detector.reads}
        _export_once(
            engine.unwrap_model(network, keep_fp32_wrapper=False), run / RUN_MODEL_FOLDER, facts, tell
        )
        if isinstance(batches, StegoBatches):
            tell(_test(batches, [photos / name for name in split.test], run))
        tell(f"Trained {run}.")
    engine.wait_for_everyone()


def _test(batches: StegoBatches, paths: list[Path], run: Path) -> str:
    """Score the exported detector on the photos that it never saw."""
    detector = load_model(run / RUN_MODEL_FOLDER, "detector")
    logits = [
        pair_logits(pair, detector) for pair in batches.pictures(paths, min(len(paths), MAX_TEST_PAIRS))
    ]
    if not logits:
        return "test: every cover was turned down"
    metrics = judge(np.array(logits), batches.recipe.seed)
    facts = {"pairs": len(logits)} | asdict(metrics)
    write_file(run / TEST_FILE, json.dumps(facts, indent=1).encode(), force=True)
    return "test, {} pairs: accuracy {}, AUC {}".format(len(logits), *metrics.with_intervals())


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
        names = [Path(embedder.name).name for embedder in against]
        return {"against": names, "rate": against[0].rate, "format": against[0].format}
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
    for name, discriminator in trainer.objective.discriminators.items():
        stored, fresh = checkpoint.tensors[name], discriminator.network.state_dict()
        if all(key in stored and stored[key].shape == tensor.shape for key, tensor in fresh.items()):
            checkpoint.restore({name: discriminator.network})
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
