"""Hide a picture or a file inside a picture, under a passphrase (docs/library.md)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from higan.errors import (
    CapacityError,
    DamagedError,
    DetectableError,
    HiganError,
    InputError,
    ModelError,
    NewerVersionError,
    NothingFoundError,
    OutputError,
    UnsupportedError,
    UsageError,
    UsedCoverError,
    WrongPassphraseError,
)

if TYPE_CHECKING:
    from higan.api.detection import Detection, detect
    from higan.api.hiding import capacity, hide
    from higan.api.results import Found, Hidden
    from higan.api.revealing import reveal

__all__ = [
    "CapacityError",
    "DamagedError",
    "DetectableError",
    "Detection",
    "Found",
    "Hidden",
    "HiganError",
    "InputError",
    "ModelError",
    "NewerVersionError",
    "NothingFoundError",
    "OutputError",
    "UnsupportedError",
    "UsageError",
    "UsedCoverError",
    "WrongPassphraseError",
    "capacity",
    "detect",
    "hide",
    "reveal",
]

# These bring NumPy and Pillow, which `higan --help` does not need.
_LAZY = {
    "capacity": "api.hiding",
    "hide": "api.hiding",
    "reveal": "api.revealing",
    "detect": "api.detection",
    "Detection": "api.detection",
    "Found": "api.results",
    "Hidden": "api.results",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'higan' has no attribute {name!r}")
    return getattr(import_module(f"higan.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
