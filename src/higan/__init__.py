"""Hide a picture or a file inside a picture, under a passphrase (docs/library.md)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from higan.errors import (
    CapacityError,
    DamagedError,
    HiganError,
    InputError,
    ModelError,
    NewerVersionError,
    NothingFoundError,
    OutputError,
    UsageError,
    WrongPassphraseError,
)

if TYPE_CHECKING:
    from higan.api import capacity, hide, reveal
    from higan.detection import Detection, detect
    from higan.results import Found, Hidden

__all__ = [
    "CapacityError",
    "DamagedError",
    "Detection",
    "Found",
    "Hidden",
    "HiganError",
    "InputError",
    "ModelError",
    "NewerVersionError",
    "NothingFoundError",
    "OutputError",
    "UsageError",
    "WrongPassphraseError",
    "capacity",
    "detect",
    "hide",
    "reveal",
]

# These bring NumPy and Pillow, which `higan --help` does not need.
_LAZY = {
    "capacity": "api",
    "hide": "api",
    "reveal": "api",
    "detect": "detection",
    "Detection": "detection",
    "Found": "results",
    "Hidden": "results",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'higan' has no attribute {name!r}")
    return getattr(import_module(f"higan.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
