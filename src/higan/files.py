"""Files on disk: bounded reading, atomic writing and harmless names."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from higan.errors import InputError, OutputError

FilePath = str | os.PathLike[str]

MAX_FILE_BYTES = 512 * 2**20  # holds the largest picture, uncompressed and with alpha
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


def check_length(length: int, name: str) -> None:
    if length > MAX_FILE_BYTES:
        raise InputError(f"{shown(name)} is over the limit of {MAX_FILE_BYTES >> 20} MiB for a file")


def read_stream(stream: BinaryIO, name: str) -> bytes:
    """All that a pipe or an open file holds, up to the limit."""
    buffer = BytesIO()
    while part := stream.read(2**20):
        check_length(buffer.tell() + len(part), name)
        buffer.write(part)
    return buffer.getvalue()


@contextmanager
def open_input(path: FilePath) -> Iterator[BinaryIO]:
    """A seekable stream over a file within the limit. A pipe is read into memory."""
    name = os.fspath(path)
    try:
        if Path(path).is_dir():
            raise InputError(f"{shown(name)} is a folder, not a file")
        with Path(path).open("rb") as stream:
            status = os.fstat(stream.fileno())
            check_length(status.st_size, name)
            yield stream if stat.S_ISREG(status.st_mode) else BytesIO(read_stream(stream, name))
    except FileNotFoundError:
        raise InputError(f"{shown(name)} does not exist") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {shown(name)}: {_cause(error)}") from None


def read_file(path: FilePath) -> bytes:
    with open_input(path) as stream:
        return read_stream(stream, os.fspath(path))


def check_output(path: FilePath, *, force: bool, inputs: Iterable[FilePath] = ()) -> None:
    """Raise now what `write_file` would raise after the slow work, and guard the inputs."""
    with _writing(path):
        for source in inputs:
            with suppress(OSError, ValueError):  # a path that leads nowhere is no alias
                if Path(path).samefile(source):
                    raise OutputError(f"{shown(path)} is also an input; choose another name for the output")
        _check_replaceable(path, force)
        with _draft_beside(Path(path)) as draft:  # only trying tells whether a folder can be written
            os.close(_create(draft, 0o600))


def make_folder(path: FilePath) -> None:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise OutputError(f"cannot create the folder {shown(path)}: {_cause(error)}") from None


def write_file(path: FilePath, data: bytes, *, force: bool = False, private: bool = False) -> None:
    """Write all of `data` or nothing. A private file is readable by its owner alone from its first byte."""
    target, mode = Path(path), 0o600 if private else 0o666
    with _writing(path):
        _check_replaceable(path, force)
        with _draft_beside(target) as draft:
            unnamed = _open_unnamed(target.parent, mode)
            with os.fdopen(_create(draft, mode) if unnamed is None else unnamed, "wb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())  # else a power cut could leave the name without the content
                if unnamed is not None:
                    with suppress(FileExistsError):
                        return _link_unnamed(unnamed, target)
                    _link_unnamed(unnamed, draft)  # a link never replaces; only a rename does
            if force:
                draft.replace(target)
            else:
                _move_if_free(draft, target)


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except FileExistsError:
        raise OutputError(f"{shown(path)} already exists; use --force to replace it") from None
    except FileNotFoundError:
        if Path(path).parent.is_dir():
            raise OutputError(f"cannot write {shown(path)}: its folder takes no new files") from None
        raise OutputError(f"cannot write {shown(path)}: its folder does not exist") from None
    except (OSError, ValueError) as error:
        raise OutputError(f"cannot write {shown(path)}: {_cause(error)}") from None


def _check_replaceable(path: FilePath, force: bool) -> None:
    if Path(path).is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise OutputError(f"{shown(path)} is a folder; name a file for the output")
    with suppress(FileNotFoundError):
        # Renaming over /dev/null or /dev/stdout would destroy it, and a link may lead anywhere.
        if not stat.S_ISREG(Path(path).lstat().st_mode):
            raise OutputError(f"{shown(path)} is a link, pipe or device; name a plain file for the output")
        if not force:
            raise FileExistsError


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    """A free name on the target's file system, which is free again afterwards."""
    draft = target.parent / f".{os.urandom(8).hex()}.part"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _open_unnamed(folder: Path, mode: int) -> int | None:
    """A file that vanishes with the process unless it is linked. Only Linux has them, and not on FAT."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


def _link_unnamed(descriptor: int, path: Path) -> None:
    # Python follows the /proc link only when given a folder descriptor, which an absolute path leaves unused.
    os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)


def _create(path: Path, mode: int) -> int:
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), mode)


def _move_if_free(draft: Path, target: Path) -> None:
    try:
        os.link(draft, target)
    except OSError:  # no hard links here, or the name is taken: claiming it tells which
        os.close(_create(target, 0o600))
        try:
            draft.replace(target)
        except BaseException:
            target.unlink()
            raise


def _cause(error: Exception) -> str:
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else "not a valid path"
