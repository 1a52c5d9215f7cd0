"""Standard input and output, and the paths that may stand for them."""

import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from higan.cli.terminal import is_terminal, tell
from higan.errors import InputError, OutputError, UsageError
from higan.files import check_output, files_behind, open_input, read_file, read_stream
from higan.files.names import cause

if TYPE_CHECKING:
    from higan.pictures import Source

STANDARD = Path("-")


class _WholeWriter(io.RawIOBase):
    """Writes all, or says why not. Python's own may stop short when unbuffered, or fail only at exit."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
        except OSError as error:
            cause = "it is closed" if self._descriptor < 0 else str(error.strerror).lower()
            raise OutputError(f"cannot write to standard output: {cause}") from None
        return len(data)


def guard_standard_output() -> None:
    """What its encoding lacks is spelled out, and a failure is an `OutputError`."""
    stream: Any = sys.stdout
    if is_terminal(stream):
        stream.reconfigure(errors="backslashreplace")
    else:
        writer: Any = _WholeWriter(stream.fileno() if stream else -1)
        sys.stdout = io.TextIOWrapper(
            writer, stream and stream.encoding, "backslashreplace", write_through=True
        )


def source(path: Path) -> "Source":
    from higan.pictures import Upload

    return Upload(read_input(path), "stdin") if path == STANDARD else path


def read_input(path: Path) -> bytes:
    if path == STANDARD and is_terminal(sys.stdin):
        raise UsageError("standard input is a terminal: pipe a file in, or name one")
    return _standard_input() if path == STANDARD else read_file(path)


def read_message() -> str:
    if is_terminal(sys.stdin):
        end = "Ctrl+Z and Enter" if os.name == "nt" else "Ctrl+D"
        tell(f"Type the message, then {end} on a line of its own.")
        if not (typed := sys.stdin.read().removesuffix("\n")):
            raise InputError("the message is empty")
        return typed
    try:
        return _standard_input().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("standard input is not UTF-8 text; `-` hides it as a file") from None


def _standard_input() -> bytes:
    try:
        data = read_stream(sys.stdin.buffer, "standard input") if sys.stdin else b""
    except OSError as error:
        raise InputError(f"cannot read standard input: {cause(error)}") from None
    if not data:
        raise InputError("standard input is empty")  # most likely, the command before it failed
    return data


def check_paths(inputs: list[Path | None], output: Path | None, *, force: bool, as_json: bool) -> None:
    """Before the prompt and the slow work."""
    if inputs.count(STANDARD) > 1:
        raise UsageError("only one input can be standard input")
    files = [path for path in inputs if path is not None and path != STANDARD]
    for path in files:
        if os.path.isfile(path) or not os.path.lexists(path):  # opening a pipe would use it up
            with open_input(path):
                pass
    if output == STANDARD and is_terminal(sys.stdout):
        raise UsageError("standard output is a terminal: redirect it, or name a file with -o")
    if output == STANDARD and as_json:
        raise UsageError("--json and -o - cannot share standard output")
    if output and output != STANDARD:
        check_output(
            output, force=force, inputs=files_behind(*files, sys.stdin if STANDARD in inputs else None)
        )
