"""Talking to the person: messages, progress bars, the passphrase, and standard input and output."""

import getpass
import json
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from higan.errors import InputError, OutputError, UsageError
from higan.files import read_file, read_stream, shown
from higan.work import reporting_to

if TYPE_CHECKING:
    from rich.progress import Progress

    from higan.pictures import Source

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Force = Annotated[bool, Option("--force", help="Replace an existing output.")]

STANDARD = Path("-")
PASSPHRASE_VARIABLE = "HIGAN_PASSPHRASE"
BAR_AFTER_SECONDS = 0.7


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(facts: Any) -> None:
    """Strict JSON has no infinity, so the PSNR of identical pictures is null."""
    print(json.dumps(json.loads(json.dumps(facts), parse_constant=lambda name: None)))


def source(path: Path) -> "Source":
    from higan.pictures import Upload

    if path != STANDARD:
        return path
    if sys.stdin.isatty():
        raise UsageError("standard input is a terminal: pipe a file in, or name one")
    if not (data := read_stream(sys.stdin.buffer, "standard input")):
        raise InputError("standard input is empty")  # most likely, the command before it failed
    return Upload(data, "stdin")


def write_standard_output(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        raise OutputError(f"cannot write to standard output: {error.strerror}") from None


def given_passphrase(file: Path | None) -> str | None:
    """From the file if there is one, else from the environment."""
    if file is None:
        return os.environ.get(PASSPHRASE_VARIABLE)
    try:
        return read_file(file).decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InputError(f"{shown(file)} is not UTF-8 text") from None


def get_passphrase(file: Path | None, *, confirm: bool) -> str:
    if (passphrase := given_passphrase(file)) is not None:
        return passphrase
    if not (sys.stdin.isatty() or sys.stderr.isatty()):
        raise UsageError(
            f"no terminal to ask for a passphrase: set {PASSPHRASE_VARIABLE} or use --passphrase-file"
        )
    passphrase = getpass.getpass("Passphrase: ")
    if confirm and passphrase and getpass.getpass("The same again: ") != passphrase:
        raise UsageError("the two passphrases differ")
    return passphrase


@contextmanager
def progress_bar() -> Iterator[None]:
    """A bar on a terminal, once the work has proved to be long."""
    started = time.monotonic() if sys.stderr.isatty() else math.inf
    bar: Progress | None = None

    def show(label: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started > BAR_AFTER_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            bar = cleanup.enter_context(
                Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            )
            bar.add_task(label)
        if bar is not None:
            if done == 0:
                bar.reset(bar.task_ids[0])
            bar.update(bar.task_ids[0], description=label, completed=done, total=total)

    with ExitStack() as cleanup, reporting_to(show):
        yield


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{error.name} is missing: in higan's folder, run pip install '.[{extra}]'"
        ) from None
