"""File names that are harmless to print and to create."""

import os
import re
from pathlib import Path

FilePath = str | os.PathLike[str]

MAX_NAME_BYTES = 200  # file systems take 255; the rest is room for a prefix or a number
MAX_DEPTH = 64  # of folders

# Controls, line breaks, invisible and direction marks, and bytes that were not text. The joiners
# U+200C and U+200D are spelling in Persian and Indic scripts, so they stay.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ud800-\udfff]"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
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


def safe_path(path: str) -> str:
    """A relative path within a folder, which keeps its dots and dashes. `ValueError` if it would leave."""
    parts = [_UNPRINTABLE.sub("_", part) for part in path.split("/")]
    if any(part in ("", ".", "..") or len(part.encode()) > 255 for part in parts) or len(parts) > MAX_DEPTH:
        raise ValueError("not a plain relative path")
    if os.name == "nt":
        parts = [re.sub(r'[<>:"|?*\\]|[. ]$', "_", part) for part in parts]
        parts = ["_" + part if _WINDOWS_DEVICE.match(part) else part for part in parts]
    return "/".join(parts)


def shown_text(text: str) -> str:
    """Text as it may go to a terminal: its lines and tabs stay, and other controls are spelled out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def cause(error: Exception) -> str:
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else "not a valid path"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
