"""`reveal`: one secret from one picture, or from its parts in many."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from higan.api.choices import credentials_for, needs_passphrase
from higan.api.finding import Finder, most_telling
from higan.api.inputs import listed
from higan.api.results import Found
from higan.api.spreading import AT_ONCE
from higan.envelope.payload import Part, Secret, SecretPicture, unpack
from higan.envelope.payload.parts import join
from higan.errors import (
    DamagedError,
    InputError,
    MissingPartsError,
    NewerVersionError,
    NothingFoundError,
    UnsupportedError,
    UsageError,
)
from higan.files import FilePath, counted, files_behind, shown
from higan.methods.base import Options, Read
from higan.pictures import Picture, Source, Upload, read_picture
from higan.work import in_parallel
from higan.work.blas import one_blas_thread

if TYPE_CHECKING:
    from higan.envelope.recipients import Identity

_MAX_CAUSES = 3


class Finding(NamedTuple):
    name: str  # of the picture
    method: str
    read: Read


@one_blas_thread()
def reveal(
    stego: Source | list[Source],
    *,
    passphrase: str | None = None,
    key: bytes | None = None,
    identity: "Identity | Upload | FilePath | None" = None,
    model: str | Path | None = None,
) -> Found:
    """Bring back what a picture holds, or a list or folder of them, whichever method hid it."""
    keyed, stegos = needs_passphrase(model), listed(stego)
    credentials = credentials_for(keyed, passphrase, key, identity=identity)
    finders = [Finder(credentials, Options(model=model), keyed) for _ in range(len(stegos or ()) or 1)]
    notices: list[str] = []
    if stegos:
        findings = _look_through(stegos, finders, notices)
    else:
        picture = read_picture(stego, lazy=True)  # type: ignore[arg-type]
        found = finders[0].read(picture) or finders[0].search(picture)
        findings = [Finding("", *found)] if found else []
    try:
        if not findings:
            raise most_telling(finders, "key" if passphrase is None else "passphrase")
        _, method, read = _one_secret(findings, notices)
    except (NothingFoundError, MissingPartsError) as error:
        error.args = ("; ".join([str(error), *notices[:_MAX_CAUSES]]),)  # what was passed over may be why
        raise
    if read.altered:
        notices.append("the picture was altered after hiding, so the secret may show damage")
    inputs = files_behind(stego, *(source for _, source in stegos or ()), identity)
    return Found(method, read.altered, tuple(notices), read.secret, inputs)


def _look_through(
    stegos: list[tuple[str, Source]], finders: list[Finder], notices: list[str]
) -> list[Finding]:
    """Pictures that hold nothing, or cannot be read, are passed over."""
    findings: dict[int, Finding] = {}
    unreadable: dict[int, Exception] = {}

    def look(label: str, how: Callable[[Finder, Picture], tuple[str, Read] | None]) -> None:
        def look_at(number: int) -> None:
            name, source = stegos[number]
            try:
                if found := how(finders[number], read_picture(source, lazy=True)):
                    findings[number] = Finding(name, *found)
            except (InputError, UnsupportedError, NewerVersionError) as error:
                unreadable[number] = error.with_traceback(None)

        left = [
            number for number in range(len(stegos)) if number not in findings and number not in unreadable
        ]
        in_parallel(label, look_at, left, AT_ONCE)

    look("Reading the pictures", Finder.read)
    if not any(map(_is_whole, _by_secret([*findings.values()]))):
        look("Looking closer", Finder.search)
    newer = [error for error in unreadable.values() if isinstance(error, NewerVersionError)]
    if not findings and (newer or len(unreadable) == len(stegos)):
        raise newer[0] if newer else unreadable[0]
    notices += [
        f"{shown(stegos[number][0])} holds a secret, but was changed on the way"
        for number, finder in enumerate(finders)
        if number not in findings and any(isinstance(failure, DamagedError) for failure in finder.failures)
    ]
    notices += [f"passed over: {error}" for _, error in sorted(unreadable.items())]
    return [finding for _, finding in sorted(findings.items())]


def _by_secret(findings: list[Finding]) -> list[list[Finding]]:
    groups: dict[object, list[Finding]] = defaultdict(list)
    for finding in findings:
        secret = finding.read.secret
        if isinstance(secret, Part):
            groups[secret.set, secret.count].append(finding)
        else:
            groups[secret.noun, secret.file_name, _content(secret) if len(findings) > 1 else None].append(
                finding
            )
    return list(groups.values())


def _content(secret: Secret) -> int:
    """Copies of one stego are one secret."""
    return hash(secret.picture.pixels.tobytes() if isinstance(secret, SecretPicture) else secret.pack(0))


def _parts(group: list[Finding]) -> list[Part]:
    return [finding.read.secret for finding in group if isinstance(finding.read.secret, Part)]


def _is_whole(group: list[Finding]) -> bool:
    parts = _parts(group)
    return not parts or len({part.number for part in parts}) == parts[0].count


def _one_secret(findings: list[Finding], notices: list[str]) -> Finding:
    groups = sorted(_by_secret(findings), key=lambda group: (not _is_whole(group), -len(group)))
    if len(whole := list(filter(_is_whole, groups))) > 1:
        sets = "; ".join(", ".join(shown(finding.name) for finding in group) for group in whole)
        raise UsageError(f"the pictures hold {len(whole)} secrets, so give one's pictures at a time: {sets}")
    first, *others = groups
    notices += [
        f"passed over {counted(len(group), 'part')} of another secret, of {_parts(group)[0].count}"
        for group in others
    ]
    if not (parts := _parts(first)):
        return first[0]
    secret = unpack(join(parts))
    if isinstance(secret, Part):
        raise DamagedError("the hidden data is malformed: its parts make another part")
    return first[0]._replace(read=Read(secret))
