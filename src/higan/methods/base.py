"""What a method is, and the values that pass through it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from higan.envelope.credentials import Credential
from higan.envelope.keys import SALT_BYTES
from higan.envelope.payload import Secret
from higan.errors import NothingFoundError
from higan.pictures import Picture
from higan.pictures.picture import TURNS
from higan.work import in_parallel

Result = TypeVar("Result")


@dataclass(frozen=True)
class Options:
    format: str = "PNG"  # the stego's, by Pillow's name
    model: str | Path | None = None  # another than the method's shipped one
    rate: float | None = None  # bits a cover pixel for a picture
    allow_detectable: bool = False  # go past the quiet limit
    salt_bytes: int = SALT_BYTES


@dataclass(frozen=True)
class Written:
    data: bytes = field(repr=False)  # the stego's file
    cover: Picture  # the cover as it was written on, after any scaling or flattening
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Read:
    secret: Secret
    altered: bool = False  # the stego was changed, and the secret may have suffered


@dataclass(frozen=True)
class Capacity:
    summary: str  # in plain words
    file_bytes: int | None = None  # the largest incompressible file; None if only pictures fit
    quiet_bytes: int | None = None  # the largest within the quiet limit; None if any is detectable


class Method(ABC):
    min_secret_psnr = 0  # a picture that reads back worse than this counts as lost

    @abstractmethod
    def hide(self, cover: Picture, secret: Secret, credential: Credential, options: Options) -> Written:
        """Raises `CapacityError` if the secret does not fit."""

    @abstractmethod
    def reveal(self, stego: Picture, credential: Credential, options: Options) -> Read:
        """Raises `NothingFoundError`, as early as it can, if the picture is not this method's."""

    def reveal_edited(self, stego: Picture, credential: Credential, options: Options) -> Read:
        """The slow second try, after every method's `reveal` has failed."""
        return in_any_turn(stego, lambda turned: self.reveal(turned, credential, options))

    @abstractmethod
    def capacity(self, cover: Picture, options: Options) -> Capacity:
        """Raises `CapacityError` if the cover can hold nothing."""

    def has_signature(self, picture: Picture) -> bool:
        """Whether anyone, with no key, can tell that this method was used."""
        return False


def in_any_turn(stego: Picture, read: Callable[[Picture], Result]) -> Result:
    """What `read` finds in one of the picture's seven other orientations."""
    found: list[Result] = []

    def attempt(orientation: int) -> None:
        try:
            if not found:
                found.append(read(stego.turned(orientation)))
        except NothingFoundError as failure:
            if type(failure) is not NothingFoundError:
                raise

    in_parallel("Turning the picture", attempt, list(TURNS))
    if not found:
        raise NothingFoundError("nothing in any orientation")
    return found[0]
