"""`hide` and `capacity`."""

import os
from pathlib import Path

from higan.api.choices import check_writes, checked_rate, credential_for, named_method
from higan.api.inputs import loaded, read_cover, read_secret
from higan.api.readback import read_back
from higan.api.results import Hidden
from higan.envelope.payload import Secret, SecretPicture
from higan.errors import CapacityError, UsageError
from higan.files import files_behind, read_file
from higan.methods import DEFAULT_METHOD, METHODS, load_method
from higan.methods.base import Capacity, Options
from higan.pictures import Source, Upload, check_fits, output_format
from higan.work import both


def hide(
    cover: Source,
    secret: Source | Secret | bytes,
    *,
    passphrase: str | None = None,
    key: bytes | None = None,
    method: str | None = None,
    model: str | Path | None = None,
    rate: float | None = None,
    exact: bool = False,
    format: str = "png",
    allow_detectable: bool = False,
    keep_metadata: bool = False,
) -> Hidden:
    """Hide a picture, a file or bytes in `cover`. docs/library.md explains the arguments."""
    name = named_method(method, model) or DEFAULT_METHOD
    credential = credential_for(METHODS[name].keyed, passphrase, key)
    options = Options(
        output_format(format), model, checked_rate(rate), allow_detectable, credential.salt_bytes
    )
    if rate is not None and not METHODS[name].takes_rate:
        raise UsageError(f"`{name}` takes no rate")
    check_writes(name, options.format)
    inputs, given = files_behind(cover, secret), loaded(secret)
    if isinstance(cover, str | os.PathLike):
        cover = Upload(read_file(cover), os.fspath(cover))  # fails before the slow key is begun

    with credential.deriving_ahead():
        picture, read = both(
            "Reading",
            lambda: read_cover(cover, options.format, keep_metadata),
            lambda: read_secret(given, exact),
        )
        content, notices = read
        if not (isinstance(content, SecretPicture) or METHODS[name].takes_files):
            cause = f"`{name}` hides only 8-bit pictures: leave the method out to hide this exactly"
            raise UsageError("; ".join([*notices, cause]))
        check_fits(options.format, picture.size)
        written = load_method(name).hide(picture, content, credential, options)
    stego, received = read_back(name, written.data, content, credential, options)
    notices = (*picture.notices, *notices, *written.notices, *received.notices)
    return Hidden(name, notices, written.cover, stego, received, credential, inputs)


def capacity(cover: Source, *, format: str = "png") -> dict[str, Capacity]:
    """What each method can hide in `cover`, if the stego is to have `format`."""
    options, capacities = Options(output_format(format)), {}
    picture = read_cover(cover, options.format)
    for name, traits in METHODS.items():
        try:
            check_writes(name, options.format)
            capacities[name] = load_method(name).capacity(picture, options)
        except (CapacityError, UsageError) as error:
            nothing = 0 if traits.takes_files else None
            capacities[name] = Capacity(f"nothing ({error})", nothing, nothing if traits.takes_rate else None)
    return capacities
