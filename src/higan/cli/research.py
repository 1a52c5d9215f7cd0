"""The researcher's commands: train and evaluate."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from higan.cli.terminal import needing_extra, progress_bar, tell


def train(
    photos: Annotated[Path, Argument(help="A folder of photos, searched in depth.")],
    output: Annotated[Path, Option("--output", "-o", help="The run's folder. An existing run resumes.")],
    network: Annotated[
        str | None,
        Option(help="keyed (the default), higan, baluja, duan, xunet, srnet, colournet or module:Class."),
    ] = None,
    recipe: Annotated[
        str | None, Option(help="A bundled recipe or a TOML file. Default: the network's.")
    ] = None,
    init: Annotated[str | None, Option(help="Start from a shipped model or an earlier run.")] = None,
    epochs: int | None = None,
    steps: Annotated[int | None, Option(help="Train for this many steps instead of epochs.")] = None,
    minutes: Annotated[float | None, Option(help="A time budget.")] = None,
    batch: Annotated[int | None, Option(help="Pairs in a step.")] = None,
    crop: Annotated[int | None, Option(help="Train on crops of this side.")] = None,
    gamma: Annotated[float | None, Option(help="The weight of the adversarial term.")] = None,
    seed: int | None = None,
    settings: Annotated[
        list[str] | None, Option("--set", help="NAME=VALUE for any setting of the recipe.")
    ] = None,
) -> None:
    """Train a hider or a detector."""
    with needing_extra("lab"):
        from higan.lab import run
        from higan.lab.recipe import load_recipe, parse_override, recipe_for

    flags = {"network": network, "epochs": epochs, "steps": steps, "minutes": minutes, "batch": batch}
    flags |= {"crop": crop, "gamma": gamma, "seed": seed}
    overrides: dict[str, Any] = {"steps": 0} if epochs else {}
    overrides |= {name: value for name, value in flags.items() if value is not None}
    for assignment in settings or ():
        overrides |= parse_override(assignment)
    chosen = load_recipe(recipe or recipe_for(network or "keyed"), overrides)
    with progress_bar():
        run.train(photos, output, chosen, init=init, tell=tell)
    tell(f"Trained {output}.")
