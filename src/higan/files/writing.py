"""Writing files atomically, and never over one that should stay."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from higan.errors import OutputError
from higan.files.names import FilePath, cause, shown


def files_behind(*sources: Any) -> tuple[os.stat_result, ...]:
    """The files on disk that paths, open files and Pillow images stand for."""
    found = []
    for source in sources:
        for place in (getattr(source, "filename", None) or source, getattr(source, "fp", None)):
            with suppress(OSError, ValueError):  # it leads nowhere, or to memory
                if isinstance(place, str | os.PathLike):
                    found.append(Path(place).stat())
                elif place is not None and hasattr(place, "fileno"):
                    found.append(os.fstat(place.fileno()))
    return tuple(found)


def check_output(path: FilePath, *, force: bool, inputs: Iterable[os.stat_result] = ()) -> None:
    """Raise now what `write_file` would raise after the slow work, and guard the inputs."""
    with _writing(path):
        if any(os.path.samestat(output, source) for output in files_behind(path) for source in inputs):
            raise OutputError(f"{shown(path)} is also an input; choose another name for the output")
        _check_replaceable(path, force)
        with _draft_beside(Path(path)) as draft:  # only trying tells whether a folder can be written
            os.close(_create(draft, 0o600))


def make_folder(path: FilePath, *, private: bool = False) -> None:
    try:
        Path(path).mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise OutputError(f"cannot create the folder {shown(path)}: {cause(error)}") from None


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
def set_aside(path: Path) -> Iterator[Path]:
    """Move a file to a hidden name. Unless the block moves it back, it is then deleted."""
    with _draft_beside(path) as draft:
        with _writing(path):
            path.rename(draft)
        yield draft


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
        raise OutputError(f"cannot write {shown(path)}: {cause(error)}") from None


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
