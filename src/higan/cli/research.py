"""The researcher's commands: train and evaluate."""

import shlex
import sys
from pathlib import Path
from typing import Any

from click import IntRange, argument, command, option

from higan.cli.terminal import PATH, force_option, json_option, needing_extra, print_json, progress_bar, tell
from higan.errors import UsageError

rate_option = option(
    "--rate",
    type=float,
    help="Bits a pixel for stealth, hill and lsb; bits a non-zero coefficient for juniward.",
)
format_option = option(
    "--format", "file_format", default="png", help="The stegos' format: png (default) or jpg."
)
covers_option = option("--covers", type=PATH, help="The covers of --stegos, in place of PHOTOS.")
stegos_option = option("--stegos", type=PATH, help="Any tool's stegos, named like the covers.")


@command
@argument("photos", type=PATH, required=False)
@option("--output", "-o", type=PATH, required=True, help="The run's folder. An existing run resumes.")
@option(
    "--network",
    help="keyed (default), higan, baluja, duan, hinet, costnet, jpeg-costnet, xunet, srnet, colournet, dctr, "
    "jpeg-xunet, or module:Class.",
)
@option("--recipe", help="A bundled recipe or a TOML file. Default: the network's.")
@option("--init", help="Start from a shipped model or an earlier run.")
@option("--against", multiple=True, help="Detectors: a method, a control or a model. May be repeated.")
@rate_option
@format_option
@covers_option
@stegos_option
@option("--epochs", type=int)
@option("--steps", type=int, help="Train for this many steps instead of epochs.")
@option("--minutes", type=float, help="A budget of training time, on the wall clock.")
@option("--batch", type=int, help="Pairs in a step.")
@option("--crop", type=int, help="Train on crops of this side.")
@option("--gamma", type=float, help="The weight of the adversarial term.")
@option("--seed", type=int)
@option("--set", "settings", multiple=True, help="NAME=VALUE for any recipe setting.")
def train(
    photos: Path | None, output: Path, recipe: str | None, init: str | None, against: tuple[str, ...],
    rate: float | None, file_format: str, covers: Path | None, stegos: Path | None,
    settings: tuple[str, ...], **flags: Any,
) -> None:  # fmt: skip
    """Train a hider or a detector.

    PHOTOS is a folder, which is searched in depth.
    """
    folder = _folder(photos, covers, stegos, against)
    with needing_extra("lab"):
        from higan.lab import run
        from higan.lab.embedders import Embedder
        from higan.lab.recipe import BUNDLED, load_recipe, parse_override
        from higan.pictures import output_format

    network = flags["network"]
    overrides: dict[str, Any] = {"steps": 0} if flags["epochs"] else {}
    overrides |= {"clock": "wall"} if flags["minutes"] else {}
    overrides |= {name: value for name, value in flags.items() if value is not None}
    if recipe is None and (network or "keyed") in BUNDLED:  # another's network gets the paper's settings
        recipe = network or "keyed"
    chosen = load_recipe(recipe, overrides, *map(parse_override, settings))
    embedders = (
        stegos or [Embedder(name, rate, output_format(file_format), chosen.seed) for name in against] or None
    )
    with progress_bar():
        run.train(folder, output, chosen, init=init, against=embedders, tell=tell)


@command
@argument("photos", type=PATH, required=False)
@option("--model", multiple=True, metavar="PATH", help="`paper`, or a run. May be repeated.")
@option("--method", multiple=True, help="stealth (default), neural, robust, hill, lsb or juniward. Repeats.")
@option("--detector", multiple=True, metavar="PATH", help="`detector`, or a detector's run. May be repeated.")
@covers_option
@stegos_option
@option("--secrets", type=PATH, help="With --stegos: their secrets, named likewise.")
@option("--revealed", type=PATH, help="With --secrets: what the tool revealed.")
@rate_option
@format_option
@option("--jpeg", type=IntRange(1, 100), help="Send stegos through JPEG of this quality.")
@option("--resize", type=IntRange(1), help="Scale stegos down to this long side.")
@option("--protocol", default="resize", help="resize (default), crop (the middle, unscaled) or native.")
@option("--size", type=IntRange(16), default=256, show_default=True, help="The side to resize or crop to.")
@option("--seed", type=IntRange(0), default=0, help="For the controls' noise and the intervals.")
@option("--pairs", type=IntRange(1), help="Stop after this many pairs.")
@option("--report", type=PATH, help="A folder for report.html and pairs.csv.")
@option("--save-pairs", type=PATH, help="A folder for all the pictures.")
@force_option
@json_option
def evaluate(
    photos: Path | None, model: tuple[str, ...], method: tuple[str, ...], detector: tuple[str, ...],
    covers: Path | None, stegos: Path | None, secrets: Path | None, revealed: Path | None,
    rate: float | None, file_format: str, jpeg: int | None, resize: int | None, protocol: str, size: int,
    seed: int, pairs: int | None, report: Path | None, save_pairs: Path | None, force: bool, as_json: bool,
) -> None:  # fmt: skip
    """Measure hiders or another tool's stegos, and detectors against them, as the paper does.

    PHOTOS is a folder, in which neighbours by name are cover and secret.
    """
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

    if unknown := set(method) - {*METHODS, *CONTROLS}:
        raise UsageError(f"unknown method {min(unknown)!r}: choose from {', '.join([*METHODS, *CONTROLS])}")
    if protocol not in PROTOCOLS:
        raise UsageError(f"unknown protocol {protocol!r}: choose from {', '.join(PROTOCOLS)}")
    channel = Channel("JPEG" if jpeg else "PNG", jpeg or 100, resize) if jpeg or resize else None
    protocol, typed = "native" if stegos else protocol, shlex.join(["higan", *sys.argv[1:]])
    settings = evaluation.Settings(size, protocol, channel, seed, pairs, save_pairs, force, typed)
    if report:
        check_report(report, force=force)
    with progress_bar():
        if stegos:
            given = {"cover": folder, "stego": stegos, "secret": secrets, "revealed": revealed}
            folders = {role: path for role, path in given.items() if path}
            results = [evaluation.evaluate_files(folders, list(detector), settings, tell)]
        else:
            names = dict.fromkeys([*model, *method] or [DEFAULT_METHOD])
            embedders = [Embedder(name, rate, output_format(file_format), seed) for name in names]
            results = evaluation.evaluate(folder, embedders, list(detector), settings, tell)
    if report:
        tell(f"Wrote {write_report(results, report, force=force)}")
    if as_json:
        print_json({result.label: result.summary() for result in results})
    else:
        print(*(table.as_markdown() for table in tables(results)), sep="\n\n")


def _folder(
    photos: Path | None, covers: Path | None, stegos: Path | None, embedders: tuple[str, ...]
) -> Path:
    folder = photos or covers
    if folder is None or (photos and covers) or bool(covers) != bool(stegos) or (stegos and embedders):
        raise UsageError("give either PHOTOS and what to hide with, or both --covers and --stegos")
    return folder
