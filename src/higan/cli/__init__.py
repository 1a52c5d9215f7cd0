"""The `higan` command. Commands import what they need when they run, so that `--help` is instant."""

import gc
import os
import sys

import click

from higan.cli import hiding, inspecting, locks, research, revealing, serving
from higan.cli.streams import guard_standard_output
from higan.cli.terminal import tell
from higan.errors import HiganError, is_out_of_memory


@click.group(context_settings={"max_content_width": 110})
@click.version_option(package_name="higan", message="%(prog)s %(version)s")
def app() -> None:
    """Hide a picture, a message or files in an ordinary photo."""


for command in (
    *(hiding.hide, revealing.reveal, hiding.capacity, locks.keygen, hiding.demo),
    *(inspecting.detect, inspecting.compare, serving.serve, research.train, research.evaluate),
):
    app.add_command(command)


def main() -> None:
    gc.set_threshold(100_000)  # imports make few cycles, and looking for them takes a tenth of their time
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # else they spin while the imports go on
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
