"""What a method is: three verbs, and the values that pass through them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from higan.envelope.keys import Credential
from higan.errors import NewerVersionError
from higan.pictures import Picture

FORMAT_VERSION = 1


@dataclass(frozen=True)
class File:
    """A secret that must come back bit for bit."""

    data: bytes = field(repr=False)
    name: str | None = None


Secret = Picture | File


@dataclass(frozen=True)
class Options:
    model: str | Path | None = None  # `neural` and `stealth`: another model than the shipped one
    rate: float | None = None  # `stealth`: bits a cover pixel for a picture


@dataclass(frozen=True)
class Written:
    stego: Picture
    cover: Picture  # the cover as it was written on, after any scaling or flattening
    holds_secret: Callable[[Picture], bool]  # reads a picture back, and compares with what was written
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Read:
    secret: Secret
    altered: bool = False  # the stego was changed, and the secret may have suffered


@dataclass(frozen=True)
class Capacity:
    summary: str  # in plain words
    file_bytes: int | None = None  # the largest incompressible file; None if only pictures fit
    quiet_bytes: int | None = None  # `stealth`: the largest within the quiet rate


class Method(Protocol):
    """A module with these functions, and a line in `higan.methods.METHODS`, is a method."""

    def hide(self, cover: Picture, secret: Secret, credential: Credential, options: Options) -> Written:
        """Raises `CapacityError` if the secret does not fit. A secret picture arrives in sRGB."""

    def reveal(self, stego: Picture, credential: Credential, options: Options) -> Read:
        """Raises `NothingFoundError`, as early as it can, if the picture is not this method's."""

    def capacity(self, cover: Picture) -> Capacity:
        """Raises `CapacityError` if the cover can hold nothing."""


def check_version(version: int) -> None:
    if version != FORMAT_VERSION:
        raise NewerVersionError(f"this picture was made by a newer version of higan (format {version})")
