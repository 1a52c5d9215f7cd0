"""Finding which method hid a secret in one picture, and saying why when none did."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

from higan.envelope.credentials import Credential
from higan.errors import DamagedError, HiganError, NothingFoundError, OtherModelError, WrongPassphraseError
from higan.methods import METHODS, load_method
from higan.methods.base import Method, Options, Read
from higan.pictures import Picture


@dataclass
class Finder:
    """`read` is quick. `search` is slow, and comes only after that has failed."""

    credentials: list[Credential]
    options: Options
    keyed: bool
    failures: list[HiganError] = field(default_factory=list)
    lacks_file: bool = False  # it was given a JPEG's pixels, and so not its coefficients

    def read(self, stego: Picture) -> tuple[str, Read] | None:
        self.lacks_file = stego.file_format == "JPEG" and stego.source is None
        return self._first(self._methods(stego), lambda method, key: method.reveal(stego, key, self.options))

    def search(self, stego: Picture) -> tuple[str, Read] | None:
        if not self.keyed or any(isinstance(failure, WrongPassphraseError) for failure in self.failures):
            return None
        for name, traits in METHODS.items():
            if not traits.keyed and load_method(name).has_signature(stego):
                self.failures.append(
                    OtherModelError(
                        f"this picture was made by a model with no passphrase: use --model {name}"
                    )
                )
                return None
        intact = stego.file_format == "JPEG" or not stego.lossy
        names = [name for name in self._methods(stego) if intact or METHODS[name].survives_recompression]
        return self._first(names, lambda method, key: method.reveal_edited(stego, key, self.options))

    def _methods(self, stego: Picture) -> list[str]:
        jpeg = stego.file_format == "JPEG" and self.keyed
        return [
            name
            for name, traits in METHODS.items()
            if traits.keyed == self.keyed and (traits.writes_jpeg or not jpeg)
        ]

    def _first(self, names: list[str], read: Callable[[Method, Credential], Read]) -> tuple[str, Read] | None:
        found = None
        for name, credential in product(names, self.credentials):
            # An altered secret gives way to a fragile one written over it, but not to a sturdy one beneath.
            if found and (not found[1].altered or METHODS[name].survives_recompression):
                break
            try:
                found = name, read(load_method(name), credential)
            except (NothingFoundError, DamagedError) as failure:
                self.failures.append(failure.with_traceback(None))  # which would keep the picture in memory
        return found


def most_telling(finders: list[Finder], lock: str) -> HiganError:
    """Damage says more than a wrong passphrase, and that more than nothing. `lock` is what the user gave."""
    failures = [failure for finder in finders for failure in finder.failures]
    for failure in sorted(failures, key=lambda failure: not isinstance(failure, DamagedError)):
        if isinstance(failure, WrongPassphraseError) and lock != "passphrase":
            return WrongPassphraseError(f"this picture holds a secret, but the {lock} does not open it")
        if type(failure) is not NothingFoundError or not finders[0].keyed:
            return failure
    if any(finder.lacks_file for finder in finders):
        return NothingFoundError(
            "nothing found in these pixels: give the JPEG's file, not a Pillow image of it"
        )
    subject, it = ("the picture holds", "it was") if len(finders) == 1 else ("the pictures hold", "they were")
    return NothingFoundError(
        f"nothing found: the {lock} is wrong, {subject} no secret, or {it} re-saved, resized or cropped on "
        f"the way. Check the {lock}, and ask for the original to be sent as a file"
    )
