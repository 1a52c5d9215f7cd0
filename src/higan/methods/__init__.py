"""The hiding methods. A new one is a module that fits `base.Method`, and a line in `METHODS`."""

from importlib import import_module
from typing import NamedTuple, cast

from higan.errors import UsageError
from higan.methods.base import Method


class Traits(NamedTuple):
    takes_files: bool
    survives_jpeg: bool


# `reveal` tries them in this order. The fragile come first: a fragile secret that still opens is the newest.
METHODS = {
    "neural": Traits(takes_files=False, survives_jpeg=False),
    "stealth": Traits(takes_files=True, survives_jpeg=False),
    "robust": Traits(takes_files=True, survives_jpeg=True),
}


def load_method(name: str) -> Method:
    """Imported on demand, so that a command pays only for what it uses."""
    if name not in METHODS:
        raise UsageError(f"unknown method {name!r}: choose from {', '.join(METHODS)}")
    return cast(Method, import_module(f"{__name__}.{name}"))
