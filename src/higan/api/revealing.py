"""`reveal`: finding the method, and saying why when there is none."""

from collections.abc import Callable
from pathlib import Path

from higan.api.choices import credential_for, needs_passphrase
from higan.api.results import Found
from higan.envelope.credentials import Credential
from higan.errors import DamagedError, HiganError, NothingFoundError, WrongPassphraseError
from higan.files import files_behind
from higan.methods import METHODS, load_method
from higan.methods.base import Method, Options, Read
from higan.pictures import Picture, Source, read_picture


def reveal(
    stego: Source, *, passphrase: str | None = None, key: bytes | None = None, model: str | Path | None = None
) -> Found:
    """Bring back what `stego` holds, whichever method hid it."""
    keyed = needs_passphrase(model)
    credential, picture = credential_for(keyed, passphrase, key), read_picture(stego)
    name, read = find(picture, credential, Options(model=model), keyed=keyed)
    return Found(name, read.altered, read.secret, files_behind(stego))


def find(stego: Picture, credential: Credential, options: Options, *, keyed: bool = True) -> tuple[str, Read]:
    """Every method's quick reading, and only then the searches for an edited stego."""
    jpeg = stego.file_format == "JPEG"
    names = [name for name, traits in METHODS.items() if traits.keyed == keyed]
    if not keyed:
        return names[0], load_method(names[0]).reveal(stego, credential, options)
    names = [name for name in names if METHODS[name].writes_jpeg or not jpeg]
    failures: list[HiganError] = []
    found = _first(names, lambda method: method.reveal(stego, credential, options), failures)
    if not (found or any(isinstance(failure, WrongPassphraseError) for failure in failures)):
        _point_to_unkeyed(stego)
        names = [name for name in names if jpeg or not stego.lossy or METHODS[name].survives_recompression]
        found = _first(names, lambda method: method.reveal_edited(stego, credential, options), failures)
    if not found:
        raise _most_telling(failures, stego)
    return found


def _first(
    names: list[str], read: Callable[[Method], Read], failures: list[HiganError]
) -> tuple[str, Read] | None:
    found = None
    for name in names:
        # An altered secret gives way to a fragile one written over it, but not to a sturdy one beneath.
        if found and (not found[1].altered or METHODS[name].survives_recompression):
            break
        try:
            found = name, read(load_method(name))
        except (NothingFoundError, DamagedError) as failure:
            failures.append(failure)
    return found


def _point_to_unkeyed(stego: Picture) -> None:
    for name, traits in METHODS.items():
        if not traits.keyed and load_method(name).has_signature(stego):
            raise NothingFoundError(
                f"this picture was made by a model with no passphrase: reveal it with --model {name}"
            )


def _most_telling(failures: list[HiganError], stego: Picture) -> HiganError:
    """Damage says more than a wrong passphrase, and that more than nothing."""
    for failure in sorted(failures, key=lambda failure: not isinstance(failure, DamagedError)):
        if type(failure) is not NothingFoundError:
            return failure
    return NothingFoundError(
        "nothing found: the picture holds no secret, the passphrase or key is wrong, or it was "
        f"{'re-saved' if stego.lossy else 'edited'}, resized or cropped on its way. "
        "Check the passphrase, and ask for the original to be sent as a file"
    )
