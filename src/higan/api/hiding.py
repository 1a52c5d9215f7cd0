"""`hide` and `capacity`."""

from pathlib import Path

from higan.api.choices import checked_rate, credential_for, named_method, needs_passphrase
from higan.api.inputs import paths_of, read_secret
from higan.api.results import Hidden, check_writes, read_back
from higan.envelope.payload import File, SecretPicture
from higan.errors import CapacityError, UsageError
from higan.methods import METHODS, default_method, load_method
from higan.methods.base import Capacity, Options
from higan.pictures import Source, check_fits, fitted_to, output_format, read_picture
from higan.work import both


def hide(
    cover: Source,
    secret: Source | bytes,
    *,
    passphrase: str | None = None,
    key: bytes | None = None,
    method: str | None = None,
    model: str | Path | None = None,
    rate: float | None = None,
    exact: bool = False,
    format: str = "png",
) -> Hidden:
    """Hide a picture, a file or bytes in `cover`. docs/library.md explains the arguments."""
    options = Options(output_format(format), model, checked_rate(rate))
    credential = credential_for(needs_passphrase(model, method), passphrase, key)
    with credential.deriving_ahead():
        picture, content = both(
            "Reading",
            lambda: fitted_to(options.format, read_picture(cover)),
            lambda: read_secret(secret, exact),
        )
        is_picture = isinstance(content, SecretPicture)
        name = named_method(method, model) or default_method(
            jpeg=options.format == "JPEG", exact=rate is not None or not is_picture
        )
        if rate is not None and not METHODS[name].takes_rate:
            raise UsageError(f"`{name}` takes no rate")
        if not (is_picture or METHODS[name].takes_files):
            raise UsageError(f"`{name}` hides pictures, not exact files: use the default method")
        check_writes(name, options.format)
        check_fits(options.format, picture.size)
        written = load_method(name).hide(picture, content, credential, options)
    stego, received = read_back(name, written.data, content, credential, options)
    notices = [*picture.notices, *written.notices]
    if isinstance(content, SecretPicture) and isinstance(received, SecretPicture):
        notices += content.picture.notices
        if received.picture.size != content.picture.size:
            notices.append(
                "the secret was scaled from {}×{} to {}×{} to fit".format(
                    *content.picture.size, *received.picture.size
                )
            )
    if isinstance(content, File) and not content.data:
        notices.append("the secret is an empty file")
    return Hidden(name, tuple(notices), written.cover, stego, received, credential, paths_of(cover, secret))


def capacity(cover: Source) -> dict[str, Capacity]:
    """What each method can hide in `cover`."""
    picture, capacities = read_picture(cover), {}
    for name in METHODS:
        try:
            capacities[name] = load_method(name).capacity(picture, Options())
        except CapacityError as error:
            capacities[name] = Capacity(f"nothing ({error})", 0 if METHODS[name].takes_files else None)
    return capacities
