"""A training run's settings: a small TOML file, and overrides on top (docs/training.md)."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError
from pydantic import NonNegativeFloat as Amount
from pydantic import NonNegativeInt as Count
from pydantic import PositiveInt as Positive

from higan.errors import UsageError
from higan.files import read_file
from higan.lab.networks import network_class

BUNDLED = {path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.toml"))}
ALIASES = {"enough": "stop_accuracy"}
Share = Annotated[float, Field(ge=0, le=1)]


class Recipe(BaseModel, strict=True, extra="forbid", frozen=True):
    """What all training shares. The defaults are the paper's (§4.1, §4.2), or ours where it is silent."""

    network: str = "higan"
    options: dict[str, Any] = {}  # for the network's constructor
    seed: Count = 0

    size: Positive = 256  # photos are resized to size × size
    native: Share = 0  # of samples that skip that resizing
    crop: Count = 0  # train on random, flipped crops of this side; 0 for whole photos
    batch: Positive = 8  # pairs for each process
    fresh_pairs: bool = False  # pair the photos anew each epoch
    workers: Count = 0  # processes that read photos
    mixed_precision: Literal["auto", "no", "bf16", "fp16"] = "auto"  # "auto" is "no" without CUDA

    epochs: Positive = 200
    steps: Count = 0  # replaces `epochs` if set
    minutes: Amount = 0  # a time budget; 0 for none
    clock: Literal["wall", "cpu"] = (
        "wall"  # `--minutes` sets "wall"; "cpu" keeps budgets equal on a busy machine
    )
    save_every: Positive = 500  # steps between validations and checkpoints
    validation_pairs: Positive = 64  # at most

    optimiser: Literal["adam", "adamax", "soap"] = "adam"
    lr: Amount = 1e-3
    weight_decay: Amount = 0
    clip: Amount = 0  # the largest gradient norm; 0 for no limit
    schedule: Literal["paper", "linear"] = "paper"  # ×0.9 every three epochs, or a ramp up and down to zero
    freeze_norm: Amount = 1  # the share of the run after which batch norm keeps its statistics

    def model_post_init(self, context: Any) -> None:
        patch = getattr(self, "patch", 0)
        if not self.crop <= (patch or self.size) <= self.size:
            raise UsageError("crop cannot exceed patch, nor either of them size")
        if self.native and not (self.crop or patch):
            raise UsageError("native photos need a crop")


class DetectorRecipe(Recipe, frozen=True):
    stegos: Count = 0  # to make beforehand; 0 for one of each photo, up to 4000
    patch: Count = 0  # make them from crops of this side; 0 for whole photos
    whole: bool = False  # hide in whole files as they are, and take `stegos` tiles from those
    harsh: Share = 0  # of covers that are sharpened and saturated
    grain: Share = 0  # of covers that get grain and coarser levels
    dither: Share = 0  # of covers that get a faint 2 × 2 pattern
    jpeg: Share = 0  # of covers that are a JPEG first
    stop_accuracy: Share = 0  # stop early at this validation accuracy; 0 for never


class AdversarialRecipe(Recipe, frozen=True):
    gamma: Amount = 1  # the adversarial term's weight in Eq. 10
    discriminator: bool = True  # with γ = 0 it only watches
    discriminator_optimiser: Literal["sgd", "adam", "soap"] = "sgd"
    discriminator_lr: Amount = 5e-4
    generator_steps: Positive = 4  # for each step of the discriminator

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        if self.gamma and not self.discriminator:
            raise UsageError("gamma needs the discriminator")


class HidingRecipe(AdversarialRecipe, frozen=True):
    loss: Literal["squared", "log"] = "squared"  # Eq. 7 and 8 in 8-bit levels, or each picture's log of them
    floor: Amount = 0.1  # added under the log, so that flat crops do not take over
    ssim: Amount = 0  # the weight of 1 − SSIM, added to each picture's loss
    alpha: Amount = 1  # the cover's weight in Eq. 10
    beta: Amount = 0.75  # the secret's
    low_frequency: Amount = 0  # the weight of the cover's error at half size, as in HiNet
    per_channel_discriminator: bool = False  # Table 1's sees only the channels' mean


RECIPES = {
    "plain": HidingRecipe,
    "keyed": HidingRecipe,
    "detector": DetectorRecipe,
    "costs": AdversarialRecipe,
    "jpeg-costs": AdversarialRecipe,
}


def load_recipe(name: str | Path | None, *overrides: dict[str, Any]) -> Any:
    """From a bundled recipe's name, a TOML file's path, or the defaults: a recipe of the network's kind."""
    if name and name not in BUNDLED and not Path(name).exists():
        raise UsageError(f"no recipe {str(name)!r}: give a TOML file or one of {', '.join(BUNDLED)}")
    try:
        text = read_file(BUNDLED.get(str(name), Path(name))).decode("utf-8-sig") if name else ""
        first = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{name} is not a TOML file: {error}") from error
    settings: dict[str, Any] = {}
    for key, value in (setting for layer in (first, *overrides) for setting in layer.items()):
        merges = isinstance(value, dict) and isinstance(settings.get(key), dict)
        settings[ALIASES.get(key, key)] = settings[key] | value if merges else value
    network = str(settings.get("network", "higan"))
    try:
        return RECIPES[network_class(network).kind](**settings)
    except ValidationError as error:
        fault = error.errors()[0]
        unknown = fault["type"] == "extra_forbidden"
        cause = f"{network} has no such setting" if unknown else fault["msg"].lower()
        raise UsageError(f"{fault['loc'][0]} = {fault['input']!r}: {cause}") from error


def parse_override(assignment: str) -> dict[str, Any]:
    """`NAME=VALUE`, where the value is TOML or a bare word."""
    name, equals, value = assignment.partition("=")
    if not equals:
        raise UsageError(f"--set takes NAME=VALUE, not {assignment!r}")
    try:
        return tomllib.loads(assignment)
    except tomllib.TOMLDecodeError:
        return {name.strip(): value.strip()}
