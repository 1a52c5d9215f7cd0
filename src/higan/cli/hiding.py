"""The sender's and the recipient's commands."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import higan
from higan.cli.terminal import (
    STANDARD,
    AsJson,
    Force,
    get_passphrase,
    print_json,
    progress_bar,
    source,
    tell,
    write_standard_output,
)
from higan.errors import UsageError
from higan.files import check_output, files_behind, make_folder, open_input, shown

if TYPE_CHECKING:
    from higan.api.results import Found, Hidden

Model = Annotated[str | None, Option(help="`paper`, or a folder that `higan train` wrote.", metavar="PATH")]
PassphraseFile = Annotated[
    Path | None, Option(help="Read the passphrase from this file, not from HIGAN_PASSPHRASE or a prompt.")
]


def hide(
    cover: Annotated[Path, Argument(help="The picture that will be seen; - for standard input.")],
    secret: Annotated[Path, Argument(help="The picture or file to hide; - for standard input.")],
    output: Annotated[
        Path, Option("--output", "-o", help="A .png, .webp, .bmp, .tiff or .jpg; - for PNG out.")
    ],
    method: Annotated[
        str | None,
        Option(
            help="neural, stealth or robust. Default: robust for a .jpg, stealth for a file, else neural."
        ),
    ] = None,
    exact: Annotated[bool, Option("--exact", help="Hide a picture as the file that it is.")] = False,
    rate: Annotated[
        float | None, Option(help="stealth: bits a cover pixel for a picture. Default: 0.45.")
    ] = None,
    model: Model = None,
    passphrase_file: PassphraseFile = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Hide a picture or a file in a cover picture."""
    from higan.pictures import output_format

    if cover == secret == STANDARD:
        raise UsageError("only one input can be standard input")
    file_format = "png" if output == STANDARD else output.name
    output_format(file_format)  # refuses an unknown extension before the prompt
    _check_paths([cover, secret, passphrase_file], output, force=force, as_json=as_json)
    passphrase = _passphrase(model, passphrase_file, confirm=True)
    with progress_bar():
        hidden = higan.hide(
            source(cover),
            source(secret),
            passphrase=passphrase,
            method=method,
            model=model,
            rate=rate,
            exact=exact,
            format=file_format,
        )
        _deliver(hidden, output, force)
    if as_json:
        width, height = hidden.stego.size
        facts = {"method": hidden.method, "psnr": hidden.psnr, "width": width, "height": height}
        print_json({"output": str(output), **facts, "notices": hidden.notices})
    else:
        tell(f"Hidden in {shown(output)} by `{hidden.method}`, at {hidden.psnr:.1f} dB.")


def reveal(
    stego: Annotated[Path, Argument(help="The picture that holds a secret; - for standard input.")],
    target: Annotated[
        str,
        Option("--output", "-o", help="A file; a folder, to keep the stored name; or - for standard output."),
    ] = ".",
    model: Model = None,
    passphrase_file: PassphraseFile = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Bring back what a picture holds."""
    if target.endswith(("/", os.sep)):
        make_folder(target)
    output = Path(target)
    _check_paths(
        [stego, passphrase_file], None if os.path.isdir(output) else output, force=force, as_json=as_json
    )
    passphrase = _passphrase(model, passphrase_file, confirm=False)
    with progress_bar():
        found = higan.reveal(source(stego), passphrase=passphrase, model=model)
        output = _deliver(found, output, force)
    if as_json:
        facts = {
            "output": str(output),
            "method": found.method,
            "altered": found.altered,
            "notices": found.notices,
        }
        if found.image is None:
            print_json(facts | {"kind": "file", "name": found.name, "bytes": len(found.to_bytes())})
        else:
            print_json(facts | {"kind": "picture", "width": found.image.width, "height": found.image.height})
    else:
        tell(f"Revealed {shown(output)}, hidden by `{found.method}`.")


def capacity(cover: Annotated[Path, Argument(help="A picture.")], as_json: AsJson = False) -> None:
    """Say what each method can hide in a cover."""
    capacities = higan.capacity(source(cover))
    if as_json:
        print_json({method: asdict(holds) for method, holds in capacities.items()})
    else:
        print(*(f"{method:8} {holds.summary}" for method, holds in capacities.items()), sep="\n")


def demo(
    output: Annotated[Path, Option("--output", "-o", help="A folder.")] = Path("demo"),
    model: Model = None,
    force: Force = False,
) -> None:
    """Hide one bundled photo in another, bring it back, and draw a contact sheet."""
    from higan.api.choices import needs_passphrase
    from higan.api.demo import PASSPHRASE, run_demo

    with progress_bar():
        captions = run_demo(output, model, force=force)
    tell("; ".join(caption for caption in captions if "dB" in caption))
    if needs_passphrase(model):
        tell(f"The passphrase of {shown(output / 'stego.png')} is: {PASSPHRASE}")
    else:
        tell("This model has no passphrase: anyone with its weights can read the picture.")
    tell(f"Look at {shown(output / 'sheet.png')}")


def _check_paths(inputs: list[Path | None], output: Path | None, *, force: bool, as_json: bool) -> None:
    """Before the prompt and the slow work."""
    files = [path for path in inputs if path is not None and path != STANDARD]
    for path in files:
        if os.path.isfile(path) or not os.path.lexists(path):  # opening a pipe would use it up
            with open_input(path):
                pass
    if output == STANDARD and sys.stdout.isatty():
        raise UsageError("standard output is a terminal: redirect it, or name a file with -o")
    if output == STANDARD and as_json:
        raise UsageError("--json and -o - cannot share standard output")
    if output and output != STANDARD:
        check_output(
            output, force=force, inputs=files_behind(*files, *([sys.stdin] if STANDARD in inputs else []))
        )


def _passphrase(model: str | None, file: Path | None, *, confirm: bool) -> str | None:
    from higan.api.choices import needs_passphrase

    # For a model without one, a named file goes on to be refused; the environment was not meant for it.
    return get_passphrase(file, confirm=confirm) if file or needs_passphrase(model) else None


def _deliver(result: "Hidden | Found", output: Path, force: bool) -> Path:
    if output == STANDARD:
        write_standard_output(result.to_bytes())
    else:
        output = result.save(output, force=force)
    for notice in result.notices:
        tell(f"Note: {notice}")
    return output
