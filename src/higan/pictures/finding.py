"""Finding the pictures in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from higan.files import FilePath
from higan.pictures.formats import SUFFIXES


def find_pictures(paths: Iterable[FilePath]) -> list[Path]:
    """Each folder's pictures at any depth, by name. Other paths stay, for the reader to judge."""
    found: list[Path] = []
    for path in map(Path, paths):
        found += sorted(_pictures_under(path), key=lambda file: file.parts) if os.path.isdir(path) else [path]
    return list(dict.fromkeys(found))


def _pictures_under(folder: Path) -> Iterator[Path]:
    """Hidden entries are left out: they are thumbnails, caches and macOS's `._` companions."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() in SUFFIXES and os.path.isfile(path):
                yield path
