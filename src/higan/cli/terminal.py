"""Talking to the person: messages and progress bars."""

import json
import math
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from higan.errors import UsageError
from higan.work import reporting_to

if TYPE_CHECKING:
    from rich.progress import Progress


PATH = click.Path(path_type=Path, readable=False)  # unchecked: our own errors say more
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
model_option = click.option("--model", metavar="PATH", help="`paper`, or a folder that `higan train` wrote.")
force_option = click.option("--force", is_flag=True, help="Replace an existing output.")

BAR_AFTER_SECONDS = 0.7


def tell(message: str) -> None:
    with suppress(OSError):
        if sys.stderr:  # else `print` would take standard output
            print(message, file=sys.stderr)


def is_terminal(stream: IO[Any] | None) -> bool:
    return stream is not None and stream.isatty()


def print_json(facts: Any) -> None:
    """Strict JSON has no infinity, so the PSNR of identical pictures is null."""
    print(json.dumps(json.loads(json.dumps(facts), parse_constant=lambda name: None)))


@contextmanager
def progress_bar() -> Iterator[None]:
    """A bar on a terminal, once the work has proved to be long."""
    started = time.monotonic() if is_terminal(sys.stderr) else math.inf
    bar: Progress | None = None

    def show(label: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started > BAR_AFTER_SECONDS:
            from rich.console import Console
            from rich.progress import Progress, TextColumn

            columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:]
            bar = cleanup.enter_context(
                Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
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
