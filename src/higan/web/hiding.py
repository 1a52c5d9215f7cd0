"""The sender's jobs. These run on a worker thread."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import Any

import higan
from higan.api.inputs import loaded, read_secret
from higan.api.spreading import format_for
from higan.envelope.payload import FILE_OVERHEAD, Archive, File, Secret, SecretPicture
from higan.envelope.recipients import Recipient
from higan.errors import CapacityError, InputError, OutputError, UsageError
from higan.files import safe_name
from higan.pictures import Picture, Upload, output_format, read_picture
from higan.pictures.formats import FORMATS
from higan.web.answers import Capacities, Stego, Weight
from higan.web.forms import LIKE_THE_COVER, CapacityForm, HideForm, SecretForm
from higan.web.previews import listing, stego_previews
from higan.web.problems import blaming, check_lock
from higan.work import report

_PASSED_ON = {"passphrase", "model", "method", "rate", "allow_detectable", "keep_metadata"}
Result = higan.Hidden | higan.HiddenParts


def hide(form: HideForm, covers: list[Upload], files: list[Upload]) -> Stego:
    check_lock(form, "recipient", bool(form.recipient), form.method)
    with blaming("recipient"):
        if len(form.recipient) > 1:
            raise UsageError("a stego has one recipient: hide the secret again for the next")
        if recipient := next(iter(form.recipient), None):
            Recipient(recipient)
    cover: Any = covers if len(covers) > 1 else _read(covers[0], form.keep_metadata)
    extension = _extension(form.format or ("png" if len(covers) == 1 else LIKE_THE_COVER), cover)
    secret, notices = _secret(form, files)
    choice = "model" if form.model else "method" if form.rate is None else "rate"
    with blaming("cover", {UsageError: choice, OutputError: "format"}):
        options = form.model_dump(include=_PASSED_ON) | {"recipient": recipient, "format": extension}
        hidden, cuts = _hide_with_name(partial(higan.hide, cover, **options), secret)
    facts: dict[str, Any]
    if isinstance(hidden, higan.HiddenParts):
        name, data = "photos.zip", Archive(hidden.files.items()).to_bytes()
        facts = {"files": listing(hidden.files)}
    else:  # the cover's own name, since one like "stego.png" would give the game away
        name, data = safe_name(f"{PurePath(covers[0].name).stem}.{extension}"), hidden.to_bytes()
        facts = dict(zip(("width", "height"), hidden.stego.size, strict=True), psnr=hidden.psnr)
    return Stego(
        name=name,
        size=len(data),
        method=hidden.method,
        notices=(*notices, *hidden.notices, *cuts),
        data=data,
        previews=stego_previews(hidden) if form.previews else None,
        **facts,
    )


def capacity(form: CapacityForm, cover: Upload) -> Capacities:
    picture = _read(cover)
    extension = _extension(form.format, picture)
    with blaming("cover"):
        return Capacities(higan.capacity(picture, format=extension or "", recipient=form.recipient))


def weigh(form: SecretForm, files: list[Upload]) -> Weight:
    """A capacity is a file's bytes, so a file's name and framing are left out here too."""
    secret, _ = _secret(form, files)
    if isinstance(secret, SecretPicture):
        return Weight(kind=secret.noun, size=None)
    framing = FILE_OVERHEAD + len((secret.name or "").encode()) if isinstance(secret, File) else 1
    return Weight(kind=secret.noun, size=max(len(secret.pack(0)) - framing, 0))


def _read(cover: Upload, metadata: bool = False) -> Picture:
    report("Reading", 0, 1)
    with blaming("cover"):
        return read_picture(cover, metadata=metadata)


def _extension(asked: str, cover: Picture | list[Upload]) -> str | None:
    """None leaves the choice to each of several covers."""
    if asked == LIKE_THE_COVER:
        return FORMATS[format_for(cover)].suffixes[0][1:] if isinstance(cover, Picture) else None
    with blaming("format"):
        output_format(asked)
    return asked.rpartition(".")[2].lower()


def _secret(form: SecretForm, files: list[Upload]) -> tuple[Secret, tuple[str, ...]]:
    with blaming("secret" if form.text is None else "text"):
        if form.text is None:
            return read_secret(loaded([*files] if form.as_archive else files[0])[0], form.exact)
        try:
            message = higan.Text(files[0].data.decode())
        except UnicodeDecodeError:
            raise InputError("the message is not UTF-8; hide it as a file") from None
        message.pack()  # which refuses one that is empty or too long
        return message, ()


def _hide_with_name(hide: Callable[[Secret], Result], secret: Secret) -> tuple[Result, tuple[str, ...]]:
    """A file of the stated capacity fits whatever it is called: a long name gives way, from its start."""
    try:
        return hide(secret), ()
    except CapacityError as error:
        if isinstance(secret, File) and secret.name and error.needed and error.room:
            spare = error.room - FILE_OVERHEAD - len(secret.data)
            if spare >= 0:
                name = secret.name.encode()[::-1][:spare][::-1].decode(errors="ignore")
                with suppress(CapacityError):
                    return hide(File(secret.data, name or None)), ("the file's name was shortened to fit",)
        raise
