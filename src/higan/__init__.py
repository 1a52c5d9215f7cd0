"""Hide a picture, a message or files in an ordinary photo (docs/library.md)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from higan.errors import (
    CapacityError,
    DamagedError,
    DetectableError,
    HiganError,
    InputError,
    MissingPartsError,
    ModelError,
    NewerVersionError,
    NothingFoundError,
    OtherModelError,
    OutputError,
    UnsupportedError,
    UsageError,
    UsedCoverError,
    WrongPassphraseError,
)

if TYPE_CHECKING:
    from higan.api.detection import Detection, detect
    from higan.api.hiding import capacity, hide
    from higan.api.results import Found, Hidden, HiddenParts
    from higan.api.revealing import reveal
    from higan.envelope.credentials import new_passphrase
    from higan.envelope.payload import Text
    from higan.envelope.recipients import Identity, keygen

__all__ = [
    "CapacityError",
    "DamagedError",
    "DetectableError",
    "Detection",
    "Found",
    "Hidden",
    "HiddenParts",
    "HiganError",
    "Identity",
    "InputError",
    "MissingPartsError",
    "ModelError",
    "NewerVersionError",
    "NothingFoundError",
    "OtherModelError",
    "OutputError",
    "Text",
    "UnsupportedError",
    "UsageError",
    "UsedCoverError",
    "WrongPassphraseError",
    "capacity",
    "detect",
    "hide",
    "keygen",
    "new_passphrase",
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
    "HiddenParts": "api.results",
    "Text": "envelope.payload",
    "Identity": "envelope.recipients",
    "keygen": "envelope.recipients",
    "new_passphrase": "envelope.credentials",
}


def __getattr__(name: str) -> Any:
    if name in ("pictures", "work"):
        return import_module(f"higan.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'higan' has no attribute {name!r}")
    return getattr(import_module(f"higan.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
