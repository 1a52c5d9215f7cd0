"""The `higan` command. Commands import what they need when they run, so that `--help` is instant."""

import sys
from typing import Annotated

import typer

from higan.cli import hiding, inspecting, locks, research, revealing, serving
from higan.cli.streams import guard_standard_output
from higan.cli.terminal import tell
from higan.errors import HiganError, is_out_of_memory

app = typer.Typer(
    help="Hide a picture, a message or files in an ordinary photo.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, and so passphrases
)
for command in (
    *(hiding.hide, revealing.reveal, hiding.capacity, locks.keygen, hiding.demo),
    *(inspecting.detect, inspecting.compare, serving.serve, research.train, research.evaluate),
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"higan {version('higan')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    guard_standard_output()
    try:
        app(prog_name="higan")
    except HiganError as error:
        tell(f"higan: {error}")
        sys.exit(error.exit_code)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        tell("higan: out of memory; close other programs, or use a smaller picture")
        sys.exit(HiganError.exit_code)
