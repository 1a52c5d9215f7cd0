"""Each request's library call. These run on a worker thread."""

from pathlib import PurePath

import higan
from higan.envelope.payload import SecretPicture
from higan.errors import CapacityError, NothingFoundError, OutputError, UsageError
from higan.pictures import Picture, Upload, output_format, read_picture
from higan.web.previews import preview, stego_previews
from higan.web.problems import RefusalError, blaming
from higan.web.schemas import (
    Capacities,
    HideForm,
    KeyedForm,
    Revealed,
    RevealForm,
    SecretPreviews,
    Stego,
    Verdict,
)
from higan.work import report


def hide(form: HideForm, cover: Upload, secret: Upload) -> Stego:
    _check_passphrase(form)
    with blaming("format"):
        output_format(form.format)
    with blaming("cover"):
        picture = _read(cover)
    choice = "model" if form.model else "method" if form.rate is None else "rate"
    with blaming("secret", {CapacityError: "cover", UsageError: choice, OutputError: "format"}):
        options = form.model_dump(include={"passphrase", "model", "method", "rate", "exact", "format"})
        hidden = higan.hide(picture, secret, **options)
        report("Saving", 0, 1)
        # The cover's own name, since one like "stego.png" would give the game away.
        name = f"{PurePath(cover.name).stem}.{form.format.rpartition('.')[2].lower()}"
        file, previews = Upload(hidden.to_bytes(form.format), name), None
        if form.previews:
            previews = stego_previews(hidden.cover, hidden.stego, secret, hidden.received.secret)
    width, height = hidden.stego.size
    return Stego(
        name=name,
        size=len(file.data),
        width=width,
        height=height,
        method=hidden.method,
        notices=hidden.notices,
        data=file.data,
        psnr=hidden.psnr,
        previews=previews,
    )


def reveal(form: RevealForm, stego: Upload) -> Revealed:
    _check_passphrase(form)
    with blaming("stego", {NothingFoundError: "passphrase", UsageError: "passphrase"}):
        found = higan.reveal(_read(stego), passphrase=form.passphrase, model=form.model)
        report("Saving", 0, 1)
        data = found.to_bytes()
    picture = found.secret.picture if isinstance(found.secret, SecretPicture) else None
    width, height = picture.size if picture else (None, None)
    return Revealed(
        name=found.name,
        size=len(data),
        width=width,
        height=height,
        method=found.method,
        notices=found.notices,
        data=data,
        altered=found.altered,
        previews=SecretPreviews(secret=preview(picture) if picture else None) if form.previews else None,
    )


def capacity(cover: Upload) -> Capacities:
    with blaming("cover"):
        return Capacities(higan.capacity(_read(cover)))


def detect(picture: Upload) -> Verdict:
    with blaming("picture"):
        return Verdict.model_validate(higan.detect(_read(picture)), from_attributes=True)


def _read(upload: Upload) -> Picture:
    report("Reading", 0, 1)
    return read_picture(upload)


def _check_passphrase(form: KeyedForm) -> None:
    """The library's own message offers a raw key, which the server does not take."""
    if not (form.passphrase or form.model):
        raise RefusalError(400, "a passphrase is needed", "passphrase", UsageError.__name__)
