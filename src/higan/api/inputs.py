"""From what a caller gives to a cover and a secret."""

import os
from pathlib import Path
from typing import TypeAlias, TypeGuard

from higan.api.gathering import Item, check_exists, gather
from higan.envelope.payload import File, Secret, SecretPicture
from higan.errors import InputError, UnsupportedError, UsedCoverError
from higan.files import FilePath, files_behind, shown
from higan.methods import METHODS, load_method
from higan.pictures import (
    NotAPictureError,
    Picture,
    Source,
    Upload,
    encode_picture,
    find_pictures,
    fitted_to,
    read_picture,
    to_srgb,
    uploaded,
)

GivenSecret: TypeAlias = Source | Secret | bytes | list[Item] | tuple[Item, ...]


def checked_cover(picture: Picture, file_format: str) -> Picture:
    check_unused(picture)
    return fitted_to(file_format, picture.erased())


def check_unused(cover: Picture) -> None:
    for name in METHODS:
        if load_method(name).has_signature(cover):
            raise UsedCoverError(
                f"the cover already holds a `{name}` secret, which would go out with the new one: "
                "take the original photo"
            )


def listed(pictures: Source | list[Source]) -> list[tuple[str, Source]] | None:
    """The pictures of a folder or a list, each with a relative name. None for a single picture."""
    if not (isinstance(pictures, list | tuple) or _is_folder(pictures)):
        return None
    named: list[tuple[str, Source]] = []
    for given in pictures if isinstance(pictures, list | tuple) else [pictures]:
        if _is_folder(given):
            named += [(path.relative_to(given).as_posix(), path) for path in find_pictures([given])]
        else:
            name = (
                given
                if isinstance(given, str | os.PathLike)
                else getattr(given, "name", None) or getattr(given, "filename", None)
            )
            name = Path(name).name if isinstance(name, str | os.PathLike) else ""
            named.append(
                (name or f"picture-{len(named) + 1}", uploaded(given) if hasattr(given, "read") else given)
            )
    if not named:
        raise InputError(
            "there are no pictures " + (f"in {shown(pictures)}" if _is_folder(pictures) else "to use")
        )
    return named


def _is_folder(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def loaded(secret: GivenSecret) -> tuple[Source | Secret, tuple[os.stat_result, ...]]:
    """In memory, since a pipe can be read only once; and the files on disk that it came from."""
    if isinstance(secret, bytes | bytearray | memoryview):
        return File(bytes(secret)), ()
    if isinstance(secret, list | tuple):
        return gather(secret)
    if _is_folder(secret):
        return gather([secret])
    if isinstance(secret, str | os.PathLike):
        check_exists(secret)
    if isinstance(secret, str | os.PathLike) or hasattr(secret, "read"):
        file = uploaded(secret)
        return Upload(file.data, Path(file.name).name), files_behind(secret)
    return secret, files_behind(secret)


def read_secret(secret: Source | Secret, exact: bool) -> tuple[Secret, tuple[str, ...]]:
    """The secret, and notices. What 8-bit pixels cannot hold goes as the file that it is."""
    if isinstance(secret, Secret):
        return secret, ()
    if not isinstance(secret, Upload):
        picture = read_picture(secret)
        if picture.left_out:
            raise InputError(
                f"the secret image has {picture.left_out}: give its file, which comes back exactly, "
                "or a single 8-bit picture"
            )
        return File(encode_picture(picture, "PNG"), "secret.png") if exact else SecretPicture(
            to_srgb(picture)
        ), ()
    file = File(secret.data, secret.name or None)
    if exact:
        return file, ()
    try:
        picture = read_picture(secret)
    except NotAPictureError:
        return file, () if file.data else ("the secret is an empty file",)
    except (InputError, UnsupportedError) as error:
        raise type(error)(f"{error}; --exact hides it as the file that it is") from None
    if picture.left_out:
        return file, (f"{shown(secret.name)} has {picture.left_out}, so it goes as the file that it is",)
    return SecretPicture(to_srgb(picture)), ()
