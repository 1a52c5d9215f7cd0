"""From what a caller gives to a cover and a secret."""

import os
from pathlib import Path

from higan.envelope.payload import File, Secret, SecretPicture
from higan.errors import InputError, UnsupportedError, UsedCoverError
from higan.files import read_file, shown
from higan.methods import METHODS, load_method
from higan.pictures import (
    NotAPictureError,
    Picture,
    Source,
    Upload,
    encode_picture,
    fitted_to,
    read_picture,
    to_srgb,
)


def read_cover(source: Source, file_format: str, keep_metadata: bool = False) -> Picture:
    picture = read_picture(source, metadata=keep_metadata)
    for name in METHODS:
        if load_method(name).has_signature(picture):
            raise UsedCoverError(
                f"the cover already holds a `{name}` secret, which would go out with the new one: "
                "take the original photo"
            )
    return fitted_to(file_format, picture.erased())


def loaded(secret: Source | Secret | bytes) -> Source | Secret:
    """In memory, since a pipe can be read only once."""
    if isinstance(secret, bytes | bytearray | memoryview):
        return File(bytes(secret))
    if isinstance(secret, str) and not os.path.lexists(secret):  # it may be the message itself
        raise InputError("the secret's path does not exist; to hide words, give `higan.Text(words)`")
    if isinstance(secret, str | os.PathLike):
        return Upload(read_file(secret), Path(secret).name)
    return secret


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
    file = File(secret.data, secret.name)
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
