"""`hide`, `reveal` and `capacity`: what the command line, the server and the lab all call."""

import os
from dataclasses import replace
from pathlib import Path

from higan.api.results import Found, Hidden, check_survives, for_format
from higan.envelope.keys import Credential
from higan.errors import CapacityError, DamagedError, HiganError, NothingFoundError, UsageError
from higan.files import FilePath, read_file
from higan.methods import METHODS, load_method, paper
from higan.methods.base import Capacity, File, Options, Secret
from higan.models import HIDING_KINDS, Model, load_model
from higan.pictures import (
    NotAPictureError,
    Picture,
    Source,
    Upload,
    check_fits,
    encode_picture,
    output_format,
    read_picture,
    to_srgb,
)
from higan.work import in_parallel

PLAIN = "paper"  # the `method` of results from a model without a passphrase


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
    """Hide a picture, a file or bytes in `cover`.

    Without `method`, a JPEG `format` takes "robust", a file or a `rate` "stealth", and a picture "neural".
    `exact` hides a picture as the file that it is. `rate` is in bits a cover pixel.
    """
    file_format = output_format(format)
    unkeyed = _unkeyed_model(model, passphrase, key)
    credential = None if unkeyed else Credential(passphrase, key)
    if credential:
        credential.derive_ahead()
    readers = [lambda: read_picture(cover), lambda: _read_secret(secret, exact)]
    picture, content = in_parallel("Reading", lambda read: read(), readers)
    assert isinstance(picture, Picture)
    chosen = _choose(method, content, file_format, Options(model, rate), unkeyed=bool(unkeyed))
    check_survives(chosen, file_format)
    check_fits(file_format, picture.size)

    def hide_as(format: str) -> Hidden:
        prepared = for_format(picture, output_format(format))
        if credential:
            written = load_method(chosen).hide(prepared, content, credential, Options(model, rate))
        else:
            assert unkeyed and isinstance(content, Picture)
            written = paper.hide(prepared, content, unkeyed)
        if not written.holds_secret(written.stego):
            raise CapacityError("the secret could not be read back from this cover; try another cover")
        notices = (*prepared.notices, *getattr(content, "notices", ()), *written.notices)
        if isinstance(content, File) and not content.data:
            notices += ("the secret is an empty file",)
        return Hidden(chosen, notices, written, hide_as, _paths(cover, secret))

    return hide_as(format)


def reveal(
    stego: Source, *, passphrase: str | None = None, key: bytes | None = None, model: str | Path | None = None
) -> Found:
    """Bring back what `stego` holds, whichever method hid it."""
    if unkeyed := _unkeyed_model(model, passphrase, key):
        return Found(PLAIN, False, paper.reveal(read_picture(stego), unkeyed), _paths(stego))
    credential, picture = Credential(passphrase, key), read_picture(stego)
    found: Found | None = None
    failures: list[HiganError] = []
    for name, traits in METHODS.items():
        if picture.lossy and not traits.survives_jpeg:
            continue
        # An altered secret gives way to a fragile one written over it, but not to a sturdy one beneath.
        if found and traits.survives_jpeg:
            continue
        try:
            read = load_method(name).reveal(picture, credential, Options(model))
        except (NothingFoundError, DamagedError) as failure:
            failures.append(failure)
            continue
        found = Found(name, read.altered, read.secret, _paths(stego))
        if not found.altered:
            break
    if found is None:
        raise _most_telling(failures, picture)
    return found


def capacity(cover: Source) -> dict[str, Capacity]:
    """What each method can hide in `cover`."""
    picture, capacities = read_picture(cover), {}
    for name in METHODS:
        try:
            capacities[name] = load_method(name).capacity(picture)
        except CapacityError as error:
            capacities[name] = Capacity(f"nothing ({error})", 0 if METHODS[name].takes_files else None)
    return capacities


def needs_passphrase(model: str | Path | None) -> bool:
    return _unkeyed_model(model, None, None) is None


def _unkeyed_model(name: str | Path | None, passphrase: str | None, key: bytes | None) -> Model | None:
    model = None if name is None else load_model(name, *HIDING_KINDS)
    if model is None or model.kind != "plain":
        return None
    if passphrase is not None or key is not None:
        raise UsageError("this model takes no passphrase: anyone with its weights can read the picture")
    return model


def _read_secret(secret: Source | bytes, exact: bool) -> Secret:
    if isinstance(secret, bytes | bytearray | memoryview):
        return File(bytes(secret))
    if isinstance(secret, str | os.PathLike) and not os.path.isfile(secret):
        secret = Upload(read_file(secret), Path(secret).name)  # a pipe can be read only once
    if not exact:
        try:
            picture = read_picture(secret)
            return replace(to_srgb(picture), notices=picture.notices)
        except NotAPictureError:
            pass
    if isinstance(secret, Upload):
        return File(secret.data, secret.name)
    if isinstance(secret, str | os.PathLike):
        return File(read_file(secret), Path(secret).name)
    return File(encode_picture(read_picture(secret), "PNG"), "secret.png")


def _choose(method: str | None, secret: Secret, file_format: str, options: Options, *, unkeyed: bool) -> str:
    models_method = None
    if options.model is not None:
        models_method = "stealth" if load_model(options.model, *HIDING_KINDS).kind == "costs" else "neural"
    if method is not None:
        load_method(method)
    elif models_method:
        method = models_method
    elif file_format == "JPEG":
        method = "robust"
    else:
        method = "stealth" if isinstance(secret, File) or options.rate is not None else "neural"
    if models_method and method != models_method:
        raise UsageError(f"that model is for `{models_method}`, not `{method}`")
    if options.rate is not None and method != "stealth":
        raise UsageError("only `stealth` takes a rate")
    if isinstance(secret, File) and not METHODS[method].takes_files:
        raise UsageError("the networks hide pictures, not exact files: use the method `stealth` or `robust`")
    return PLAIN if unkeyed else method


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


def _paths(*sources: object) -> tuple[FilePath, ...]:
    return tuple(Path(source).absolute() for source in sources if isinstance(source, str | os.PathLike))
