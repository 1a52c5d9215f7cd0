"""From what a caller gives to a secret."""

import os
from pathlib import Path

from higan.envelope.payload import File, Secret, SecretPicture
from higan.files import FilePath, read_file
from higan.pictures import NotAPictureError, Source, Upload, encode_picture, read_picture, to_srgb


def read_secret(secret: Source | Secret | bytes, exact: bool) -> Secret:
    if isinstance(secret, Secret):
        return secret
    if isinstance(secret, bytes | bytearray | memoryview):
        return File(bytes(secret))
    if isinstance(secret, str | os.PathLike) and not os.path.isfile(secret):
        secret = Upload(read_file(secret), Path(secret).name)  # a pipe can be read only once
    if not exact:
        try:
            return SecretPicture(to_srgb(read_picture(secret)))
        except NotAPictureError:
            pass
    if isinstance(secret, Upload):
        return File(secret.data, secret.name)
    if isinstance(secret, str | os.PathLike):
        return File(read_file(secret), Path(secret).name)
    return File(encode_picture(read_picture(secret), "PNG"), "secret.png")


def paths_of(*sources: object) -> tuple[FilePath, ...]:
    return tuple(Path(source).absolute() for source in sources if isinstance(source, str | os.PathLike))
