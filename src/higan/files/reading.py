"""Reading files and pipes, up to a limit."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from higan.errors import InputError
from higan.files.names import FilePath, cause, shown

MAX_FILE_BYTES = 512 * 2**20  # holds the largest picture, uncompressed and with alpha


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
        raise InputError(f"cannot read {shown(name)}: {cause(error)}") from None


def read_file(path: FilePath) -> bytes:
    with open_input(path) as stream:
        return read_stream(stream, os.fspath(path))
