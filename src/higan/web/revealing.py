"""The recipient's job, and the analyst's. These run on a worker thread."""

import higan
from higan.envelope.recipients import read_identities
from higan.errors import OtherModelError, WrongPassphraseError
from higan.pictures import Upload
from higan.web.answers import Revealed, SecretPreviews, Verdict
from higan.web.forms import RevealForm
from higan.web.previews import contents, picture_in, preview
from higan.web.problems import blaming, check_lock
from higan.web.uploads import unzipped
from higan.work import report


def reveal(form: RevealForm, uploads: list[Upload], identity: Upload | None) -> Revealed:
    check_lock(form, "identity", identity is not None)
    if identity:
        with blaming("identity"):
            read_identities(identity)
    report("Reading", 0, 1)
    stegos = unzipped("stego", uploads)
    # Only a public signature shows that the lock is at fault, and not the picture.
    with blaming(
        "stego", {WrongPassphraseError: "identity" if identity else "passphrase", OtherModelError: "model"}
    ):
        found = higan.reveal(
            stegos[0] if len(stegos) == 1 else [*stegos],
            passphrase=form.passphrase,
            identity=identity,
            model=form.model,
        )
        report("Saving", 0, 1)
        data = found.to_bytes()
    picture = picture_in(found.secret)
    width, height = picture.size if picture else (None, None)
    return Revealed(
        **dict(contents(found.secret)),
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


def detect(picture: Upload) -> Verdict:
    report("Looking", 0, 1)
    with blaming("picture"):
        return Verdict.model_validate(higan.detect(picture), from_attributes=True)
