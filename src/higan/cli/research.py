"""The researcher's commands: train and evaluate."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from higan.cli.terminal import AsJson, Force, needing_extra, print_json, progress_bar, tell
from higan.errors import UsageError

Rate = Annotated[float | None, Option(help="Bits a pixel for stealth, hill and lsb.")]


def train(
    output: Annotated[Path, Option("--output", "-o", help="The run's folder. An existing run resumes.")],
    photos: Annotated[Path | None, Argument(help="A folder of photos, searched in depth.")] = None,
    network: Annotated[
        str | None,
        Option(help="keyed (default), higan, baluja, duan, costnet, xunet, srnet, colournet, module:Class."),
    ] = None,
    recipe: Annotated[
        str | None, Option(help="A bundled recipe or a TOML file. Default: the network's.")
    ] = None,
    init: Annotated[str | None, Option(help="Start from a shipped model or an earlier run.")] = None,
    against: Annotated[
        list[str] | None, Option(help="Detectors: a method, hill, lsb or a model. May be repeated.")
    ] = None,
    rate: Rate = None,
    covers: Annotated[Path | None, Option(help="Detectors: covers, in place of PHOTOS.")] = None,
    stegos: Annotated[
        Path | None, Option(help="Detectors: any tool's stegos, named like the covers.")
    ] = None,
    epochs: int | None = None,
    steps: Annotated[int | None, Option(help="Train for this many steps instead of epochs.")] = None,
    minutes: Annotated[float | None, Option(help="A time budget.")] = None,
    batch: Annotated[int | None, Option(help="Pairs in a step.")] = None,
    crop: Annotated[int | None, Option(help="Train on crops of this side.")] = None,
    gamma: Annotated[float | None, Option(help="The weight of the adversarial term.")] = None,
    seed: int | None = None,
    settings: Annotated[list[str] | None, Option("--set", help="NAME=VALUE for any recipe setting.")] = None,
) -> None:
    """Train a hider or a detector."""
    folder = photos or covers
    if folder is None or (photos and covers) or bool(covers) != bool(stegos) or (stegos and against):
        raise UsageError("give either PHOTOS, or both --covers and --stegos")
    with needing_extra("lab"):
        from higan.lab import run
        from higan.lab.embedders import Embedder
        from higan.lab.recipe import BUNDLED, load_recipe, parse_override

    flags = {"network": network, "epochs": epochs, "steps": steps, "minutes": minutes, "batch": batch}
    flags |= {"crop": crop, "gamma": gamma, "seed": seed}
    overrides: dict[str, Any] = {"steps": 0} if epochs else {}
    overrides |= {name: value for name, value in flags.items() if value is not None}
    if recipe is None and (network or "keyed") in BUNDLED:  # another's network gets the paper's settings
        recipe = network or "keyed"
    chosen = load_recipe(recipe, overrides, *map(parse_override, settings or ()))
    embedders = stegos or [Embedder(name, rate) for name in against or ()] or None
    with progress_bar():
        run.train(folder, output, chosen, init=init, against=embedders, tell=tell)


def evaluate(
    photos: Annotated[Path, Argument(help="A folder of photos. Neighbours by name are cover and secret.")],
    model: Annotated[
        list[str] | None, Option(help="`paper`, or a run. May be repeated.", metavar="PATH")
    ] = None,
    method: Annotated[
        list[str] | None, Option(help="neural (default), stealth, robust, hill or lsb. May be repeated.")
    ] = None,
    detector: Annotated[
        list[str] | None, Option(help="`detector`, or a detector's run. May be repeated.", metavar="PATH")
    ] = None,
    rate: Rate = None,
    jpeg: Annotated[
        int | None, Option(min=1, max=100, help="Send stegos through JPEG of this quality.")
    ] = None,
    resize: Annotated[int | None, Option(min=1, help="Scale stegos down to this long side.")] = None,
    size: Annotated[int, Option(min=16, help="The side that photos are resized to.")] = 256,
    pairs: Annotated[int | None, Option(min=1, help="Stop after this many pairs.")] = None,
    report: Annotated[Path | None, Option(help="A folder for report.html and pairs.csv.")] = None,
    save_pairs: Annotated[Path | None, Option(help="A folder for all the pictures.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Measure hiders, and detectors against them, as the paper does."""
    with needing_extra("lab"):
        from higan.lab import evaluation
        from higan.lab.embedders import CONTROLS, Embedder
        from higan.lab.report import check_report, tables, write_report
        from higan.methods import METHODS
        from higan.pictures.channel import Channel

    if unknown := set(method or ()) - {*METHODS, *CONTROLS}:
        raise UsageError(f"unknown method {min(unknown)!r}: choose from {', '.join([*METHODS, *CONTROLS])}")
    names = dict.fromkeys([*(model or ()), *(method or ())] or ["neural"])
    channel = Channel("JPEG" if jpeg else "PNG", jpeg or 100, resize) if jpeg or resize else None
    settings = evaluation.Settings(size, channel, pairs, save_pairs, force)
    if report:
        check_report(report, force=force)
    with progress_bar():
        results = evaluation.evaluate(
            photos, [Embedder(n, rate) for n in names], detector or [], settings, tell
        )
    if report:
        tell(f"Wrote {write_report(results, report, force=force)}")
    if as_json:
        print_json({result.label: result.summary() for result in results})
    else:
        print(*(table.as_markdown() for table in tables(results)), sep="\n\n")
