"""The researcher's commands: train and evaluate."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from higan.cli.terminal import AsJson, Force, needing_extra, print_json, progress_bar, tell
from higan.errors import UsageError

Rate = Annotated[
    float | None,
    Option(help="Bits a pixel for stealth, hill and lsb; bits a non-zero coefficient for juniward."),
]
Format = Annotated[str, Option("--format", help="The stegos' format: png or jpg.")]
Stegos = Annotated[Path | None, Option(help="Any tool's stegos, named like the covers.")]
Covers = Annotated[Path | None, Option(help="The covers of --stegos, in place of PHOTOS.")]


def train(
    output: Annotated[Path, Option("--output", "-o", help="The run's folder. An existing run resumes.")],
    photos: Annotated[Path | None, Argument(help="A folder of photos, searched in depth.")] = None,
    network: Annotated[
        str | None,
        Option(
            help="keyed (default), higan, baluja, duan, hinet, costnet, jpeg-costnet, xunet, srnet, "
            "colournet, dctr, jpeg-xunet, or module:Class."
        ),
    ] = None,
    recipe: Annotated[
        str | None, Option(help="A bundled recipe or a TOML file. Default: the network's.")
    ] = None,
    init: Annotated[str | None, Option(help="Start from a shipped model or an earlier run.")] = None,
    against: Annotated[
        list[str] | None, Option(help="Detectors: a method, a control or a model. May be repeated.")
    ] = None,
    rate: Rate = None,
    file_format: Format = "png",
    covers: Covers = None,
    stegos: Stegos = None,
    epochs: int | None = None,
    steps: Annotated[int | None, Option(help="Train for this many steps instead of epochs.")] = None,
    minutes: Annotated[float | None, Option(help="A budget of training time, on the wall clock.")] = None,
    batch: Annotated[int | None, Option(help="Pairs in a step.")] = None,
    crop: Annotated[int | None, Option(help="Train on crops of this side.")] = None,
    gamma: Annotated[float | None, Option(help="The weight of the adversarial term.")] = None,
    seed: int | None = None,
    settings: Annotated[list[str] | None, Option("--set", help="NAME=VALUE for any recipe setting.")] = None,
) -> None:
    """Train a hider or a detector."""
    folder = _folder(photos, covers, stegos, against)
    with needing_extra("lab"):
        from higan.lab import run
        from higan.lab.embedders import Embedder
        from higan.lab.recipe import BUNDLED, load_recipe, parse_override
        from higan.pictures import output_format

    flags = {"network": network, "epochs": epochs, "steps": steps, "minutes": minutes, "batch": batch}
    flags |= {"crop": crop, "gamma": gamma, "seed": seed}
    overrides: dict[str, Any] = {"steps": 0} if epochs else {}
    overrides |= {"clock": "wall"} if minutes else {}
    overrides |= {name: value for name, value in flags.items() if value is not None}
    if recipe is None and (network or "keyed") in BUNDLED:  # another's network gets the paper's settings
        recipe = network or "keyed"
    chosen = load_recipe(recipe, overrides, *map(parse_override, settings or ()))
    embedders = (
        stegos
        or [Embedder(name, rate, output_format(file_format), chosen.seed) for name in against or ()]
        or None
    )
    with progress_bar():
        run.train(folder, output, chosen, init=init, against=embedders, tell=tell)


def evaluate(
    photos: Annotated[
        Path | None, Argument(help="A folder. Neighbours by name are cover and secret.")
    ] = None,
    model: Annotated[
        list[str] | None, Option(help="`paper`, or a run. May be repeated.", metavar="PATH")
    ] = None,
    method: Annotated[
        list[str] | None, Option(help="stealth (default), neural, robust, hill, lsb or juniward. Repeats.")
    ] = None,
    detector: Annotated[
        list[str] | None, Option(help="`detector`, or a detector's run. May be repeated.", metavar="PATH")
    ] = None,
    covers: Covers = None,
    stegos: Stegos = None,
    secrets: Annotated[Path | None, Option(help="With --stegos: their secrets, named likewise.")] = None,
    revealed: Annotated[Path | None, Option(help="With --secrets: what the tool revealed.")] = None,
    rate: Rate = None,
    file_format: Format = "png",
    jpeg: Annotated[
        int | None, Option(min=1, max=100, help="Send stegos through JPEG of this quality.")
    ] = None,
    resize: Annotated[int | None, Option(min=1, help="Scale stegos down to this long side.")] = None,
    protocol: Annotated[
        str, Option(help="resize, crop (the middle, unscaled) or native (the files as they are).")
    ] = "resize",
    size: Annotated[int, Option(min=16, help="The side that photos are resized or cropped to.")] = 256,
    seed: Annotated[int, Option(min=0, help="For the controls' noise and the intervals.")] = 0,
    pairs: Annotated[int | None, Option(min=1, help="Stop after this many pairs.")] = None,
    report: Annotated[Path | None, Option(help="A folder for report.html and pairs.csv.")] = None,
    save_pairs: Annotated[Path | None, Option(help="A folder for all the pictures.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Measure hiders or another tool's stegos, and detectors against them, as the paper does."""
    folder = _folder(photos, covers, stegos, model or method)
    if (secrets and not stegos) or (revealed and not secrets):
        raise UsageError("--revealed needs --secrets, which needs --covers and --stegos")
    if stegos and (rate or jpeg or resize or save_pairs or protocol == "crop"):
        raise UsageError("--stegos are measured as they are, with no rate, channel, crop or --save-pairs")
    if detector and not (model or method or stegos):
        raise UsageError("say what the detector is to find: --method, --model, or --covers and --stegos")
    with needing_extra("lab"):
        from higan.lab import evaluation
        from higan.lab.controls import CONTROLS
        from higan.lab.embedders import Embedder
        from higan.lab.photos import PROTOCOLS
        from higan.lab.report import check_report, tables, write_report
        from higan.methods import DEFAULT_METHOD, METHODS
        from higan.pictures import output_format
        from higan.pictures.channel import Channel

    if unknown := set(method or ()) - {*METHODS, *CONTROLS}:
        raise UsageError(f"unknown method {min(unknown)!r}: choose from {', '.join([*METHODS, *CONTROLS])}")
    if protocol not in PROTOCOLS:
        raise UsageError(f"unknown protocol {protocol!r}: choose from {', '.join(PROTOCOLS)}")
    channel = Channel("JPEG" if jpeg else "PNG", jpeg or 100, resize) if jpeg or resize else None
    protocol, command = "native" if stegos else protocol, shlex.join(["higan", *sys.argv[1:]])
    settings = evaluation.Settings(size, protocol, channel, seed, pairs, save_pairs, force, command)
    if report:
        check_report(report, force=force)
    with progress_bar():
        if stegos:
            given = {"cover": folder, "stego": stegos, "secret": secrets, "revealed": revealed}
            folders = {role: path for role, path in given.items() if path}
            results = [evaluation.evaluate_files(folders, detector or [], settings, tell)]
        else:
            names = dict.fromkeys([*(model or ()), *(method or ())] or [DEFAULT_METHOD])
            embedders = [Embedder(name, rate, output_format(file_format), seed) for name in names]
            results = evaluation.evaluate(folder, embedders, detector or [], settings, tell)
    if report:
        tell(f"Wrote {write_report(results, report, force=force)}")
    if as_json:
        print_json({result.label: result.summary() for result in results})
    else:
        print(*(table.as_markdown() for table in tables(results)), sep="\n\n")


def _folder(
    photos: Path | None, covers: Path | None, stegos: Path | None, embedders: list[str] | None
) -> Path:
    folder = photos or covers
    if folder is None or (photos and covers) or bool(covers) != bool(stegos) or (stegos and embedders):
        raise UsageError("give either PHOTOS and what to hide with, or both --covers and --stegos")
    return folder
