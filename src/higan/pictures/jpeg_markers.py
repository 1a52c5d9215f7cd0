"""Which of a JPEG's metadata a stego keeps, in the order that `jpegtran -copy all` leaves alone."""

from typing import Any

from PIL import Image
from PIL.ExifTags import Base as Tag

from higan.pictures.picture import Picture

Marker = dict[str, Any]  # "type" and "data"

_APP0, _APP1, _APP2 = 0xE0, 0xE1, 0xE2
_PLAIN_JFIF = b"JFIF\0\1\1\0\0\1\0\1"  # libjpeg's: version 1.1, and square pixels of no size


def kept(markers: list[Marker], cover: Picture) -> list[Marker]:
    """The orientation and the colour profile; or all, if the cover keeps its metadata."""
    if cover.metadata is None:
        profile = [marker for marker in markers if _is(marker, _APP2, b"ICC_PROFILE\0")]
        return [_jfif(_PLAIN_JFIF), *_orientation(cover.orientation), *profile]
    # An MPO's further pictures are left out, so its index would point at nothing.
    markers = [marker for marker in markers if not _is(marker, _APP2, b"MPF\0")]
    if markers and _is(markers[0], _APP1, b"Exif\0\0"):
        return markers
    jfifs = [marker["data"] for marker in markers if _is(marker, _APP0, b"JFIF\0")]
    own = [data for data in jfifs if len(data) >= 14 and data[5] == 1]
    return [_jfif((own or [_PLAIN_JFIF])[-1]), *(marker for marker in markers if marker["data"] not in jfifs)]


def _is(marker: Marker, kind: int, name: bytes) -> bool:
    return marker["type"] == kind and marker["data"].startswith(name)


def _jfif(data: bytes) -> Marker:
    return {"type": _APP0, "data": data[:12] + bytes(2)}  # with no thumbnail


def _orientation(orientation: int) -> list[Marker]:
    exif = Image.Exif()
    exif[Tag.Orientation] = orientation
    return [] if orientation == 1 else [{"type": _APP1, "data": exif.tobytes()}]
