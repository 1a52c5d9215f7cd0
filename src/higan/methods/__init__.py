"""The hiding methods. A new one is a folder whose `METHOD` is a `base.Method`, and a line in `METHODS`."""

from importlib import import_module
from typing import NamedTuple

from higan.errors import UsageError
from higan.methods.base import Method


class Traits(NamedTuple):
    keyed: bool = True  # it takes a passphrase
    takes_files: bool = False  # and anything else that is not a picture
    takes_rate: bool = False
    writes_jpeg: bool = False
    survives_recompression: bool = False
    model_kinds: tuple[str, ...] = ()  # what `model` may be


# `reveal` tries them in this order. The fragile come first: a fragile secret that still opens is the newest.
METHODS = {
    "neural": Traits(model_kinds=("keyed",)),
    "stealth": Traits(
        takes_files=True, takes_rate=True, writes_jpeg=True, model_kinds=("costs", "jpeg-costs")
    ),
    "robust": Traits(takes_files=True, writes_jpeg=True, survives_recompression=True),
    "paper": Traits(keyed=False, model_kinds=("plain",)),
}
DEFAULT_METHOD = "stealth"
FOR_CHAT_APPS = next(name for name, traits in METHODS.items() if traits.survives_recompression)
BY_MODEL_KIND = {kind: name for name, traits in METHODS.items() for kind in traits.model_kinds}


def load_method(name: str) -> Method:
    """Imported on demand, so that a command pays only for what it uses."""
    if name not in METHODS:
        raise UsageError(f"unknown method {name!r}: choose from {', '.join(METHODS)}")
    return import_module(f"{__name__}.{name}").METHOD
