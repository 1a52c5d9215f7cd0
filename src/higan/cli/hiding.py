"""The sender's commands."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import argument, command, option

import higan
from higan.cli.locks import get_passphrase, passphrase_option
from higan.cli.streams import STANDARD, check_paths, read_message, source
from higan.cli.terminal import PATH, force_option, json_option, model_option, print_json, progress_bar, tell
from higan.errors import OutputError, UsageError
from higan.files import counted, shown

if TYPE_CHECKING:
    from higan.api.results import Hidden, HiddenParts


@command
@argument("cover", type=PATH)
@argument("secrets", type=PATH, nargs=-1)
@option(
    "--output", "-o", type=PATH, required=True,
    help="A .jpg, .png, .webp, .bmp or .tiff; a folder for many covers; or -.",
)  # fmt: skip
@option("--text", is_flag=True, help="Hide a message, typed or from standard input.")
@option(
    "--recipient", "-r", "recipients", multiple=True, help="A public key, age1…, in place of a passphrase."
)
@option("--method", help="stealth (default); robust, for chat apps; neural, for a full-size picture.")
@option("--exact", is_flag=True, help="Hide a picture as the file that it is.")
@option("--allow-detectable", is_flag=True, help="Go past the cover's quiet limit.")
@option("--rate", type=float, help="Bits a cover pixel for a picture, in place of the quiet limit.")
@option("--keep-metadata", is_flag=True, help="Keep the cover's EXIF, location included.")
@option("--format", "file_format", help="For -o - (default: png) or a folder (default: each cover's).")
@model_option
@passphrase_option
@force_option
@json_option
def hide(
    cover: Path, secrets: tuple[Path, ...], output: Path, text: bool, recipients: tuple[str, ...],
    file_format: str | None, passphrase_file: Path | None, force: bool, as_json: bool, **options: Any,
) -> None:  # fmt: skip
    """Hide a picture, a message or files in a photo, or across a folder of photos.

    COVER is the photo that will be seen, or a folder of them. SECRETS is a picture, a file, or several
    files and folders. For either, - stands for standard input.
    """
    from higan.api.choices import needs_passphrase
    from higan.api.gathering import check_exists

    many = os.path.isdir(cover)
    if text == bool(secrets):  # never quoted, since they may be the message
        raise UsageError(
            "--text reads the message from the terminal or standard input, never from an argument"
            if text
            else "name what to hide, or give --text"
        )
    if len(recipients) > 1:
        raise UsageError("a stego has one recipient: hide the secret again, in another photo, for the next")
    if STANDARD in secrets and len(secrets) > 1:
        raise UsageError("standard input cannot be one of several secrets")
    for path in set(secrets) - {STANDARD}:
        check_exists(path)
    file_format = _check_folder(cover, output, file_format) if many else _checked_format(output, file_format)
    inputs = [cover, *secrets, passphrase_file, STANDARD if text else None]
    check_paths(inputs, None if many else output, force=force, as_json=as_json)
    secret: Any = higan.Text(read_message()) if text else secrets if len(secrets) > 1 else source(secrets[0])
    needed = needs_passphrase(options["model"], options["method"]) and not recipients
    passphrase = get_passphrase(passphrase_file, needed=needed, new=True)

    with progress_bar():
        hidden = higan.hide(
            source(cover), secret, passphrase=passphrase, recipient=recipients[0] if recipients else None,
            format=file_format, **options,
        )  # fmt: skip
        if output == STANDARD:
            sys.stdout.buffer.write(hidden.to_bytes())
        else:
            hidden.save(output, force=force)
    _report(hidden, output, as_json)


@command
@argument("cover", type=PATH)
@option("--format", "file_format", help="The stego's, such as jpg or png. Default: both.")
@json_option
def capacity(cover: Path, file_format: str | None, as_json: bool) -> None:
    """Say what each method can hide in a cover."""
    from higan.pictures import read_picture

    picture = read_picture(source(cover))
    by_format = {
        name: higan.capacity(picture, format=name)
        for name in ([file_format] if file_format else ["jpg", "png"])
    }
    if as_json:
        facts = {
            name: {method: asdict(holds) for method, holds in each.items()}
            for name, each in by_format.items()
        }
        # The top level is for the format asked for, or else PNG.
        main = facts[file_format or "png"]
        return print_json(
            {
                method: holds | {"formats": {name: facts[name][method] for name in facts}}
                for method, holds in main.items()
            }
        )
    for name, capacities in by_format.items():
        print(
            f"As .{shown(name)}",
            *(f"  {method:8} {holds.summary}" for method, holds in capacities.items()),
            sep="\n",
        )


@command
@option("--output", "-o", type=PATH, default="demo", show_default=True, help="A folder.")
@model_option
@force_option
def demo(output: Path, model: str | None, force: bool) -> None:
    """Hide one bundled photo in another, bring it back, and draw a contact sheet."""
    from higan.api.choices import needs_passphrase
    from higan.api.demo import PASSPHRASE, run_demo, stego_name

    with progress_bar():
        rows = run_demo(output, model, force=force)
    for captions in rows:
        tell("; ".join(caption for caption in captions if "dB" in caption))
    if needs_passphrase(model):
        tell(f"The passphrase of {shown(output / stego_name(model))} is: {PASSPHRASE}")
    else:
        tell("This model has no passphrase: anyone with its weights can read the picture.")
    tell(f"Look at {shown(output / 'sheet.png')}")


def _checked_format(output: Path, asked: str | None) -> str:
    from higan.pictures import output_format

    chosen = (asked or "png") if output == STANDARD else output.name
    if output_format(chosen) != output_format(asked or chosen):
        raise UsageError(f"--format {shown(asked or '')} contradicts the name {shown(output)}")
    return chosen


def _check_folder(covers: Path, output: Path, asked: str | None) -> str | None:
    from higan.pictures.formats import SUFFIXES

    if not os.path.isdir(output) and (
        output == STANDARD or output.suffix.lower() in SUFFIXES or os.path.lexists(output)
    ):
        raise UsageError("a folder of covers needs a folder for the output")
    # Among the covers, a stego would serve as one next time, and two of one photo give each other away.
    if Path(os.path.realpath(output)).is_relative_to(covers.resolve()):
        raise OutputError(f"{shown(covers)} holds the covers; choose a folder outside it for the output")
    return asked


def _report(hidden: "Hidden | HiddenParts", output: Path, as_json: bool) -> None:
    from higan.methods import FOR_CHAT_APPS, METHODS

    facts: dict[str, Any] = {"output": str(output), "method": hidden.method, "notices": hidden.notices}
    if isinstance(hidden, higan.HiddenParts):
        facts |= {"files": list(hidden.files), "bytes": sum(map(len, hidden.files.values()))}
        written = counted(len(hidden.files), "picture")
    else:
        facts |= dict(zip(("width", "height"), hidden.stego.size, strict=True), bytes=len(hidden.to_bytes()))
        written = "{width}×{height}".format(**facts)
    for notice in hidden.notices:
        tell(f"Note: {notice}")
    tell(f"Wrote {shown(output)} by `{hidden.method}`: {written}, {counted(facts['bytes'], 'byte')}.")
    tell(f"The recipient gets {hidden.received}.")
    if not METHODS[hidden.method].survives_recompression:
        tell(f"It must travel as a file, unchanged. For chat apps, use --method {FOR_CHAT_APPS}.")
    if as_json:
        received = hidden.received
        facts["secret"] = received.secret.facts() | {"exact": received.exact, "psnr": received.psnr}
        print_json(facts | ({"psnr": hidden.psnr} if isinstance(hidden, higan.Hidden) else {}))
