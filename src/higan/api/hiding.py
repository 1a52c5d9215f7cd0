"""`hide` and `capacity`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

from higan.api.choices import check_writes, checked_rate, credentials_for, named_method
from higan.api.inputs import GivenSecret, check_unused, checked_cover, listed, loaded, read_secret
from higan.api.job import Job
from higan.api.results import Hidden, HiddenParts
from higan.api.spreading import spread
from higan.envelope.payload import Secret, SecretPicture
from higan.errors import CapacityError, UsageError, UsedCoverError
from higan.files import files_behind
from higan.methods import DEFAULT_METHOD, METHODS, load_method
from higan.methods.base import Capacity, Options
from higan.pictures import Source, fitted_to, output_format, read_picture, uploaded
from higan.work import both, in_parallel, meanwhile
from higan.work.blas import one_blas_thread


@overload
def hide(cover: list[Source], secret: GivenSecret, **options: Any) -> HiddenParts: ...
@overload
def hide(cover: Source, secret: GivenSecret, **options: Any) -> Hidden: ...
@one_blas_thread()  # type: ignore[misc]
def hide(
    cover: Source | list[Source],
    secret: GivenSecret,
    *,
    passphrase: str | None = None,
    key: bytes | None = None,
    recipient: str | None = None,
    method: str | None = None,
    model: str | Path | None = None,
    rate: float | None = None,
    exact: bool = False,
    format: str | None = None,
    allow_detectable: bool = False,
    keep_metadata: bool = False,
) -> Hidden | HiddenParts:
    """Hide a picture, a `Text`, bytes or files in a cover, or across a list or folder of covers.

    docs/library.md explains the arguments.
    """
    name = named_method(method, model) or DEFAULT_METHOD
    traits, covers = METHODS[name], listed(cover)
    (credential,) = credentials_for(traits.keyed, passphrase, key, recipient=recipient)
    options = Options(
        output_format("png" if format is None else format),
        model,
        checked_rate(rate),
        allow_detectable,
        credential.salt_bytes,
    )
    check_writes(name, options.format)
    if rate is not None and not traits.takes_rate:
        raise UsageError(f"`{name}` takes no rate")
    if (covers or recipient) and not traits.takes_files:
        raise UsageError(f"`{name}` takes one cover and a passphrase: leave the method out")
    job, (given, inputs) = Job(name, credential, options, keep_metadata), loaded(secret)

    result: Hidden | HiddenParts
    if covers:
        content, notices = read_secret(given, exact)
        inputs += files_behind(
            *(source for _, source in covers), *(cover if isinstance(cover, list | tuple) else ())
        )
        result = spread(job, covers, content, format and options.format)
    else:
        inputs += files_behind(cover)
        # A missing file fails here, before the slow key is begun.
        source: Any = uploaded(cover) if isinstance(cover, str | os.PathLike) else cover
        with credential.deriving_ahead() as keys:
            picture, read = both(
                "Reading",
                lambda: read_picture(source, metadata=keep_metadata, lazy=True),
                lambda: read_secret(given, exact),
            )
            content, notices = read
            _check_takes(name, content, notices)
            # The writing cannot begin without the keys, so they get the cores first.
            with meanwhile(lambda: check_unused(picture), after=keys):
                result = job.hide(fitted_to(options.format, picture.erased()), content)
    return replace(result, notices=(*notices, *result.notices), _inputs=inputs)


@one_blas_thread()
def capacity(cover: Source, *, format: str = "png", recipient: bool = False) -> dict[str, Capacity]:
    """What each method can hide in `cover`, if the stego is to have `format`.

    A `recipient`'s key takes 16 bytes more than a passphrase.
    """
    options = Options(output_format(format), salt_bytes=32 if recipient else 16)
    picture = read_picture(cover)
    try:
        picture, refusal = checked_cover(picture, options.format), None
    except UsedCoverError as error:
        refusal = error

    def measure(name: str) -> Capacity:
        try:
            check_writes(name, options.format)
            if refusal:
                raise refusal
            return load_method(name).capacity(picture, options)
        except (CapacityError, UsageError, UsedCoverError) as error:
            nothing = 0 if METHODS[name].takes_files else None
            return Capacity(f"nothing ({error})", nothing, nothing if METHODS[name].takes_rate else None)

    return dict(zip(METHODS, in_parallel("Measuring", measure, list(METHODS)), strict=True))


def _check_takes(method: str, secret: Secret, notices: tuple[str, ...]) -> None:
    if not (isinstance(secret, SecretPicture) or METHODS[method].takes_files):
        cause = f"`{method}` hides only 8-bit pictures: leave the method out to hide this exactly"
        raise UsageError("; ".join([*notices, cause]))
