"""`reveal`: finding the method, and saying why when there is none."""

from pathlib import Path

from higan.api.choices import credential_for, needs_passphrase
from higan.api.inputs import paths_of
from higan.api.results import Found
from higan.errors import DamagedError, HiganError, NothingFoundError
from higan.methods import METHODS, load_method
from higan.methods.base import Options
from higan.pictures import Picture, Source, read_picture


def reveal(
    stego: Source, *, passphrase: str | None = None, key: bytes | None = None, model: str | Path | None = None
) -> Found:
    """Bring back what `stego` holds, whichever method hid it."""
    keyed = needs_passphrase(model)
    credential, picture = credential_for(keyed, passphrase, key), read_picture(stego)
    found: Found | None = None
    failures: list[HiganError] = []
    for name, traits in METHODS.items():
        # An altered secret gives way to a fragile one written over it, but not to a sturdy one beneath.
        if traits.keyed != keyed or (found if traits.survives_recompression else picture.lossy and keyed):
            continue
        try:
            read = load_method(name).reveal(picture, credential, Options(model=model))
        except (NothingFoundError, DamagedError) as failure:
            failures.append(failure)
            continue
        found = Found(name, read.altered, read.secret, paths_of(stego))
        if not found.altered:
            break
    if found is None:
        raise _most_telling(failures, picture)
    return found


def _most_telling(failures: list[HiganError], stego: Picture) -> HiganError:
    """Damage says more than a wrong passphrase, and that more than nothing."""
    for failure in sorted(failures, key=lambda failure: not isinstance(failure, DamagedError)):
        if type(failure) is not NothingFoundError:
            return failure
    if stego.lossy:
        return NothingFoundError(
            f"nothing found: this {stego.file_format} file is lossy, and only `robust` survives JPEG"
        )
    return NothingFoundError(
        "nothing found: the passphrase is wrong, or the picture holds no secret or was edited"
    )
