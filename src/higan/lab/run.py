"""A training run from start to end: its folder, its split, its starting weights and its exported model."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from higan.errors import OutputError, UsageError
from higan.files import make_folder, write_file
from higan.lab.checkpoint import CHECKPOINT_FILE, Checkpoint, grow_from
from higan.lab.export import export, exported_weights
from higan.lab.networks import Detector, Hider, build
from higan.lab.photos import SPLIT_FILE, Batches, Split, split_photos
from higan.lab.recipe import Recipe
from higan.lab.stegos import StegoBatches
from higan.lab.subjects import Subject
from higan.lab.trainer import Trainer, start_engine
from higan.models import RUN_MODEL_FOLDER, load_model


def train(
    photos: Path,
    run: Path,
    recipe: Recipe,
    *,
    init: str | Path | None = None,
    against: list[Subject] | Path | None = None,
    tell: Callable[[str], None] = print,
) -> None:
    """Train into the folder `run`, or resume what it holds.

    A detector trains `against` some hiders, or a folder of stegos that are named like their covers.
    """
    torch.manual_seed(recipe.seed)
    network = build(recipe.network, recipe.options)
    if isinstance(network, Detector) != (against is not None):
        raise UsageError("a detector, and only a detector, needs --against or --stegos")
    if (recipe.crop or recipe.size) % network.multiple or recipe.size % network.multiple:
        raise UsageError(f"{recipe.network} needs a size and a crop that are multiples of {network.multiple}")

    engine = start_engine()
    with engine.main_process_first():
        split = _recorded_split(photos, run, recipe.seed)
        batches = (
            Batches(photos, split, recipe)
            if against is None
            else StegoBatches(photos, split, recipe, against)
        )
    for cause in split.unreadable.values() if engine.is_main_process else ():
        tell(f"skipped: {cause}")

    trainer = Trainer(network, recipe, batches, run, engine)
    if (run / CHECKPOINT_FILE).exists():
        trainer.resume(Checkpoint.load(run / CHECKPOINT_FILE))
        tell(f"resuming at step {trainer.progress.steps}")
    elif init is not None:
        trainer.progress.earlier = _start_from(init, network, trainer)
    trainer.fit(tell)

    if engine.is_main_process:
        stage = trainer.stage() | {"photos": len(split.train)}
        if against is not None:
            sources = [against] if isinstance(against, Path) else [Path(hider.name) for hider in against]
            stage["against"] = [source.name for source in sources]
        export(
            engine.unwrap_model(network),
            run / RUN_MODEL_FOLDER,
            {"stages": [*trainer.progress.earlier, stage]},
        )
        tell(f"Trained {run}.")
    engine.wait_for_everyone()


def _recorded_split(photos: Path, run: Path, seed: int) -> Split:
    if (run / SPLIT_FILE).exists():
        return Split.of_run(run)
    if run.is_file() or any(run.glob("*")):
        raise OutputError(f"{run} is neither empty nor a training run; choose a new folder")
    split = split_photos(photos, seed)
    make_folder(run)
    write_file(run / SPLIT_FILE, split.to_json(), force=True)
    return split


def _start_from(init: str | Path, network: Hider | Detector, trainer: Trainer) -> list[dict[str, Any]]:
    """Load a run's or a model's weights, and return the stages that made them."""
    model = load_model(init, network.kind)
    checkpoint_path = model.folder.parent / CHECKPOINT_FILE
    if checkpoint_path.exists():  # it has full precision, and the discriminator
        checkpoint = Checkpoint.load(checkpoint_path)
        grow_from(network, checkpoint.tensors["network"])
        if "discriminator" in checkpoint.tensors and "discriminator" in trainer.game.parts:
            checkpoint.restore({"discriminator": trainer.game.parts["discriminator"]})
    else:
        weights = exported_weights(model)
        grow_from(network, {name: weights[name] for name in weights.keys() - _constants(network)})
    return model.card["stages"]


def _constants(network: Hider | Detector) -> set[str]:
    """Buffers that the constructor computes; ONNX files hold them and checkpoints do not."""
    return dict(network.named_buffers()).keys() - network.state_dict().keys()
