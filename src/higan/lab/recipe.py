"""A training run's settings: a small TOML file, and overrides on top (docs/training.md)."""

import tomllib
from dataclasses import asdict, dataclass, field, fields
from importlib import resources
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from higan.errors import UsageError
from higan.files import read_file

BUNDLED = resources.files("higan.lab") / "recipes"


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's (§4.1, §4.2), and our choices where it is silent."""

    network: str = "higan"
    options: dict[str, Any] = field(default_factory=dict)  # for the network's constructor
    seed: int = 0

    size: int = 256  # photos are resized to size × size
    native: float = 0  # the share of samples that skip that resizing
    crop: int = 0  # train on random, flipped crops of this side; 0 for whole photos
    batch: int = 8  # pairs for each process
    fresh_pairs: bool = False  # pair the photos anew each epoch
    workers: int = 0  # processes that read photos

    stegos: int = 0  # detectors: the stegos to make beforehand; 0 for one of each photo, up to 4000
    patch: int = 0  # detectors: make them from crops of this side; 0 for whole photos
    harsh: float = 0  # detectors: the share of covers that are sharpened and saturated
    grain: float = 0  # detectors: the share of covers that get grain and coarser levels
    dither: float = 0  # detectors: the share of covers that get a faint 2 × 2 pattern
    jpeg: float = 0  # detectors: the share of covers that are a JPEG first

    epochs: int = 200
    steps: int = 0  # replaces `epochs` if set
    minutes: float = 0  # a time budget; 0 for none
    enough: float = 0  # detectors: stop early at this validation accuracy; 0 for never
    clock: Literal["wall", "cpu"] = "wall"  # "cpu" keeps budgets equal on a busy machine
    save_every: int = 500  # steps between validations and checkpoints
    validation_pairs: int = 64  # at most

    optimiser: Literal["adam", "adamax", "soap"] = "adam"
    lr: float = 1e-3
    weight_decay: float = 0
    clip: float = 0  # the largest gradient norm; 0 for no limit
    schedule: Literal["paper", "linear"] = "paper"  # ×0.9 every three epochs, or a ramp up and down to zero
    freeze_norm: float = 1  # the share of the run after which batch norm keeps its statistics

    loss: Literal["squared", "log"] = "squared"  # Eq. 7 and 8 in 8-bit levels, or each picture's log of them
    floor: float = 0.1  # added under the log, so that flat crops do not take over
    ssim: float = 0  # the weight of 1 − SSIM, added to each picture's loss
    alpha: float = 1  # weights in Eq. 10: cover,
    beta: float = 0.75  # secret,
    gamma: float = 1  # and adversarial
    discriminator: bool = True  # with γ = 0 it only watches
    discriminator_optimiser: Literal["sgd", "adam"] = "sgd"
    discriminator_lr: float = 5e-4
    generator_steps: int = 4  # for each step of the discriminator

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, kind = getattr(self, setting.name), setting.type
            if get_origin(kind) is Literal:
                if value not in get_args(kind):
                    raise UsageError(
                        f"{setting.name} must be one of {', '.join(get_args(kind))}, not {value!r}"
                    )
            elif type(value) not in ((int, float) if kind is float else (get_origin(kind) or kind,)):
                raise UsageError(
                    f"{setting.name} must be of type {getattr(kind, '__name__', kind)}, not {value!r}"
                )
            elif kind in (int, float) and not value >= 0:
                raise UsageError(f"{setting.name} cannot be {value}")
        for name in ("size", "batch", "epochs", "save_every", "validation_pairs", "generator_steps"):
            if getattr(self, name) == 0:
                raise UsageError(f"{name} cannot be 0")
        if not self.crop <= (self.patch or self.size) <= self.size:
            raise UsageError("crop cannot exceed patch, nor either of them size")
        if self.enough > 1:
            raise UsageError("enough is an accuracy, from 0 to 1")
        if self.native and not (self.crop or self.patch):
            raise UsageError("native photos need a crop")
        if self.gamma and not self.discriminator:
            raise UsageError("gamma needs the discriminator")

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def load_recipe(name: str | Path, *overrides: dict[str, Any]) -> Recipe:
    """A bundled recipe by name, or a TOML file by path."""
    bundled = sorted(entry.name.removesuffix(".toml") for entry in BUNDLED.iterdir())
    if name not in bundled and not Path(name).exists():
        raise UsageError(f"no recipe {str(name)!r}: give a TOML file or one of {', '.join(bundled)}")
    source = (BUNDLED / f"{name}.toml").read_bytes() if name in bundled else read_file(Path(name))
    try:
        settings = tomllib.loads(source.decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{name} is not a TOML file: {error}") from error
    for override in overrides:
        merged = isinstance(override.get("options"), dict) and isinstance(settings.get("options"), dict)
        settings |= override | ({"options": settings["options"] | override["options"]} if merged else {})
    if unknown := settings.keys() - {setting.name for setting in fields(Recipe)}:
        raise UsageError(f"unknown recipe setting: {', '.join(sorted(unknown))}")
    return Recipe(**settings)


def parse_override(assignment: str) -> dict[str, Any]:
    """`NAME=VALUE`, where the value is TOML or a bare word."""
    name, equals, value = assignment.partition("=")
    if not equals:
        raise UsageError(f"--set takes NAME=VALUE, not {assignment!r}")
    try:
        return tomllib.loads(assignment)
    except tomllib.TOMLDecodeError:
        return {name.strip(): value.strip()}


def recipe_for(network: str) -> str:
    """Our networks have a recipe of their own name. Another's starts from the paper's."""
    return network if (BUNDLED / f"{network}.toml").is_file() else "higan"
