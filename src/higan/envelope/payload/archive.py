"""Several files under their relative paths: a tar archive, deflated as a whole."""

import io
from collections.abc import Iterable
from pathlib import PurePosixPath

from higan.envelope.payload.deflate import deflate, inflate
from higan.envelope.payload.file import FILE_LIMIT
from higan.envelope.payload.secret import Kind, Secret
from higan.errors import CapacityError, DamagedError, InputError
from higan.files import Tree, counted, safe_path, shown

# Limits of the format, beside `FILE_LIMIT` for all the files together.
ENTRY_LIMIT = 10_000
PATH_LIMIT = 1024  # bytes
_ARCHIVE_LIMIT = FILE_LIMIT + 4096 * ENTRY_LIMIT  # with its headers


class Archive(Secret):
    noun = "archive"
    tree: Tree

    def __init__(self, entries: Iterable[tuple[str, bytes | None]]) -> None:
        """Entries are relative paths, with a file's bytes or None for an empty folder."""
        tree: dict[str, bytes | None] = {}
        self.tree, self.size = tree, 0
        for given, data in entries:
            path = _checked_path(given)
            if path in tree:
                raise InputError(f"two of the files would both be {shown(path)}; rename one")
            tree[path], self.size = data, self.size + len(data or b"")
            check_limits(len(tree), self.size)
        if not tree:
            raise InputError("there are no files to hide")
        for parent in {str(parent) for path in tree for parent in PurePosixPath(path).parents}:
            if tree.get(parent) is not None:
                raise InputError(f"{shown(parent)} would be both a file and a folder; rename one")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Archive) and self.tree == other.tree

    def pack(self, budget: int = 0) -> bytes:
        import tarfile

        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as archive:
            for path, data in self.tree.items():
                entry = tarfile.TarInfo(path)  # with no owner and no time
                entry.type, entry.size = (
                    (tarfile.DIRTYPE, 0) if data is None else (tarfile.REGTYPE, len(data))
                )
                archive.addfile(entry, io.BytesIO(data or b""))
        return bytes([Kind.FILES]) + deflate(buffer.getvalue())

    def to_bytes(self, format: str = "png") -> bytes:
        """A zip file, which every system opens."""
        import zipfile

        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path, data in self.tree.items():
                # Windows would take a backslash for a folder's end.
                name = path.replace("\\", "_") + ("/" if data is None else "")
                archive.writestr(name, data or b"")
        return buffer.getvalue()

    @property
    def file_name(self) -> str:
        return "secret.zip"

    @property
    def description(self) -> str:
        files = sum(data is not None for data in self.tree.values())
        return f"{counted(files, 'file')} of {counted(self.size, 'byte')} in all"

    def facts(self) -> dict[str, object]:
        return {"kind": self.noun, "files": list(self.tree), "bytes": self.size}


def check_limits(entries: int, size: int) -> None:
    if entries > ENTRY_LIMIT:
        raise CapacityError(f"there are more than {ENTRY_LIMIT:,} files, which is the limit")
    if size > FILE_LIMIT:
        raise CapacityError(f"the files come to more than {FILE_LIMIT >> 20} MiB, which is the limit")


def unpack_archive(data: bytes) -> Archive:
    import tarfile

    content = inflate(data[1:], _ARCHIVE_LIMIT)

    def read(entry: tarfile.TarInfo) -> tuple[str, bytes | None]:
        end = entry.offset_data + entry.size
        if entry.type not in (tarfile.REGTYPE, tarfile.DIRTYPE) or entry.issparse():
            raise InputError(f"{shown(entry.name)} is a link or a device")
        if not entry.offset_data <= end <= len(content):
            raise InputError(f"{shown(entry.name)} is cut short")
        return entry.name, None if entry.isdir() else content[entry.offset_data : end]

    try:
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:", encoding="utf-8") as archive:
            return Archive(map(read, archive))
    except (tarfile.TarError, InputError, OverflowError) as error:
        raise DamagedError(f"the hidden files were refused: {shown(str(error)[:200])}") from None


def _checked_path(path: str) -> str:
    try:
        if len((checked := safe_path(path)).encode()) <= PATH_LIMIT:
            return checked
    except ValueError:
        pass
    raise InputError(f"{shown(path[:100])} is too long, or is not a plain relative path")
