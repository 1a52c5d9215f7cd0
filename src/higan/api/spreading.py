"""One secret across many covers."""

import itertools
import math
from pathlib import PurePosixPath
from statistics import median
from typing import NamedTuple

from higan.api.inputs import checked_cover
from higan.api.job import Job
from higan.api.readback import compared
from higan.api.results import HiddenParts
from higan.envelope.payload import Secret, SecretPicture, unpack
from higan.envelope.payload.parts import PART_LIMIT, PART_OVERHEAD, split
from higan.errors import CapacityError, DetectableError, InputError, ModelError, UnsupportedError
from higan.files import counted, safe_path, shown
from higan.methods import load_method
from higan.methods.carriers import ByteMethod
from higan.pictures import Picture, Source, fitted_to, read_picture
from higan.pictures.formats import FORMATS, SUFFIXES
from higan.work import in_parallel

AT_ONCE = 2  # covers in memory; each also spreads its own work over the cores


class Room(NamedTuple):
    """What a cover takes, in bytes of a part's share."""

    name: str
    source: Source
    format: str
    usual: int  # within the quiet limit; for a method that has none, in a sturdy form
    picture: int
    most: int
    has_limit: bool


def spread(
    job: Job, covers: list[tuple[str, Source]], secret: Secret, file_format: str | None
) -> HiddenParts:
    """Without `file_format`, each stego takes its cover's. Only the rooms are kept between the two passes."""
    rooms, notices = _measure(job, covers, file_format)
    try:
        payload = secret.pack(sum(room.picture for room in rooms))
    except CapacityError:
        if not isinstance(secret, SecretPicture):
            raise
        if not job.options.allow_detectable:
            raise DetectableError(
                "these covers have too little texture for a picture: use a camera's photos"
            ) from None
        payload = secret.pack(sum(room.most for room in rooms) // 4)
    shares = _shares(rooms, len(payload), job)
    parts = split(payload, [share for _, share in shares])

    def write(number: int) -> tuple[bytes, tuple[str, ...]]:
        room = shares[number][0]
        cover = fitted_to(
            room.format, read_picture(room.source, metadata=job.keep_metadata, lazy=True).erased()
        )
        hidden = job.in_format(room.format).hide(cover, parts[number])
        return hidden.to_bytes(), hidden.notices

    written = in_parallel("Hiding the parts", write, range(len(parts)), AT_ONCE)
    files = dict(zip(_names([room for room, _ in shares]), (data for data, _ in written), strict=True))
    received = compared(secret, unpack(payload))
    notices += [*(notice for _, notices in written for notice in notices), *received.notices]
    return HiddenParts(job.method, tuple(dict.fromkeys(notices)), dict(sorted(files.items())), received, ())


def _measure(
    job: Job, covers: list[tuple[str, Source]], file_format: str | None
) -> tuple[list[Room], list[str]]:
    """The roomiest first, and a notice for each cover that is of no use."""
    method = load_method(job.method)
    assert isinstance(method, ByteMethod)

    def measure(cover: tuple[str, Source]) -> Room | str:
        try:
            picture = read_picture(cover[1])
            options = job.in_format(file_format or format_for(picture)).options
            carrier = method.prepare(checked_cover(picture, options.format), options)
        except ModelError:
            raise
        except (InputError, UnsupportedError) as error:
            return f"{shown(cover[0])} was passed over: {error}"
        usual = carrier.picture_bytes if carrier.quiet_bytes is None else carrier.quiet_bytes
        for_picture = carrier.bytes_at(options.rate) if options.rate else carrier.picture_bytes
        usual, for_picture, most = (
            max(size - PART_OVERHEAD, 0) for size in (usual, for_picture, carrier.max_bytes)
        )
        return Room(*cover, options.format, usual, for_picture, most, carrier.quiet_bytes is not None)

    measured = in_parallel("Measuring the covers", measure, covers, AT_ONCE)
    rooms = sorted((room for room in measured if isinstance(room, Room)), key=lambda room: -room.usual)
    notices = [notice for notice in measured if isinstance(notice, str)]
    if not rooms:
        raise InputError(f"none of the covers can be used; {notices[0]}")
    return rooms[:PART_LIMIT], notices


def _shares(rooms: list[Room], size: int, job: Job) -> list[tuple[Room, int]]:
    """As few covers as hold `size` bytes, each with the most that it may take."""
    usual, most = sum(room.usual for room in rooms), sum(room.most for room in rooms)
    if size <= usual:
        count = next(
            count
            for count, total in enumerate(itertools.accumulate(r.usual for r in rooms), 1)
            if total >= size
        )
        return [(room, room.usual) for room in rooms[:count]]
    allowed = job.options.allow_detectable or bool(job.options.rate) or not rooms[0].has_limit
    if allowed and size <= most:
        past = (size - usual) / (most - usual)
        shares = [
            min(room.usual + math.ceil(past * (room.most - room.usual)) + 1, room.most) for room in rooms
        ]
        return [(room, share) for room, share in zip(rooms, shares, strict=True) if share]
    sizes = [held for room in rooms if (held := room.most if allowed else room.usual)]
    if not sizes:
        raise DetectableError(
            "these covers have too little texture to hide anything quietly: use a camera's photos"
        )
    more = math.ceil((size - sum(sizes)) / median(sizes))
    cause = (
        f"the secret takes {size:,} bytes, packed, and {counted(len(rooms), 'cover')} can take {sum(sizes):,}"
    )
    if allowed:
        raise CapacityError(f"{cause}: it needs about {more:,} more like them", size, sum(sizes))
    raise DetectableError(
        f"{cause} quietly: it needs about {more:,} more like them; "
        "or accept that a detector may find it, with --allow-detectable",
        size,
        sum(sizes),
    )


def format_for(cover: Picture) -> str:
    if cover.lossy or cover.file_format in ("HEIF", "AVIF"):
        return "JPEG"
    return cover.file_format if cover.file_format in ("WEBP", "BMP", "TIFF") else "PNG"


def _names(rooms: list[Room]) -> list[str]:
    """The covers' own, with another extension if the format changed, and a number if two are then alike."""
    names: dict[str, str] = {}
    for room in rooms:
        path = PurePosixPath(safe_path(room.name))
        if SUFFIXES.get(path.suffix.lower()) != room.format:
            path = path.with_suffix(FORMATS[room.format].suffixes[0])
        numbered = (str(path.with_stem(f"{path.stem}-{n}") if n > 1 else path) for n in itertools.count(1))
        name = next(name for name in numbered if name.casefold() not in names)
        names[name.casefold()] = name
    return list(names.values())
