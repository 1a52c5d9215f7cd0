"""Several files and folders as one secret."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from higan.envelope.payload import Archive
from higan.envelope.payload.archive import check_limits
from higan.errors import InputError
from higan.files import FilePath, files_behind, read_file, shown
from higan.files.names import MAX_DEPTH, cause
from higan.pictures import Upload, uploaded

Item = FilePath | Upload | BinaryIO


def gather(items: Sequence[Item]) -> tuple[Archive, tuple[os.stat_result, ...]]:
    """Each item stands under its own name. Also gives the files on disk, to keep from being replaced."""
    entries: list[tuple[str, Path | bytes | None]] = []
    size = 0
    for name, content, length in (entry for item in items for entry in _entries(item)):
        entries.append((name, content))
        check_limits(len(entries), size := size + length)  # before any file is read
    archive = Archive((name, read_file(c) if isinstance(c, Path) else c) for name, c in entries)
    return archive, files_behind(*items, *(content for _, content in entries))


def check_exists(path: FilePath) -> None:
    """A path that leads nowhere may be the message itself, so a str, or one with spaces, is never quoted."""
    if not os.path.lexists(path) and (isinstance(path, str) or " " in os.fspath(path)):
        raise InputError("the secret's path does not exist; to hide words, use --text or `higan.Text`")


def _entries(item: Item) -> Iterator[tuple[str, Path | bytes | None, int]]:
    if isinstance(item, str | os.PathLike):
        check_exists(item)
        yield from _walk(Path(item), os.path.basename(os.path.abspath(item)))  # noqa: PTH100, PTH119
    elif isinstance(item, Upload):
        yield item.name, item.data, len(item.data)
    elif hasattr(item, "read"):
        file = uploaded(item)
        yield Path(file.name).name or "secret.bin", file.data, len(file.data)
    else:
        raise InputError(f"each of several secrets is a path or a file, not {type(item).__name__}")


def _walk(path: Path, name: str) -> Iterator[tuple[str, Path | None, int]]:
    try:
        status = path.lstat()
        children = sorted(path.iterdir()) if stat.S_ISDIR(status.st_mode) else None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {shown(path)}: {cause(error)}") from None
    if stat.S_ISREG(status.st_mode):
        yield name, path, status.st_size
    elif children is None:
        raise InputError(
            f"{shown(path)} is a link, pipe or device; only files and folders can be hidden together"
        )
    elif not children or name.count("/") > MAX_DEPTH:  # the archive refuses so deep a path
        yield name, None, 0
    else:
        for child in children:
            yield from _walk(child, f"{name}/{child.name}")
