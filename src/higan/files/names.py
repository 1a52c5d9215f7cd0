"""File names that are harmless to print and to create."""

import os
import re
from pathlib import Path

FilePath = str | os.PathLike[str]

MAX_NAME_BYTES = 200  # file systems take 255; the rest is room for a prefix or a number

# Controls, line breaks, invisible and direction marks, and bytes that were not text. The joiners
# U+200C and U+200D are spelling in Persian and Indic scripts, so they stay.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ud800-\udfff]"
)
_WINDOWS_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)


def shown(name: FilePath) -> str:
    """A name as it may stand in a one-line message."""
    return _UNPRINTABLE.sub("?", os.fspath(name)) or "''"


def safe_name(name: str) -> str:
    """A name that a stranger chose, as a plain file name that is harmless on every system."""
    name = re.split(r"[/\\]", _UNPRINTABLE.sub("", name))[-1]
    name = re.sub(r"^[\s.~-]+", "", re.sub(r'[<>:"|?*]', "_", name))
    if len(name.encode()) >= MAX_NAME_BYTES:
        suffix = Path(name).suffix[:16]
        name = name.encode()[: MAX_NAME_BYTES - 1 - len(suffix.encode())].decode(errors="ignore") + suffix
    name = name.rstrip(". ")  # Windows would drop these, and then open another file
    return "_" + name if _WINDOWS_DEVICE.match(name) else name or "secret"


def cause(error: Exception) -> str:
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else "not a valid path"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
