"""The recipient's command."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import argument, command, option

import higan
from higan.cli.locks import get_passphrase, passphrase_option
from higan.cli.streams import STANDARD, check_paths, source
from higan.cli.terminal import (
    PATH,
    force_option,
    is_terminal,
    json_option,
    model_option,
    print_json,
    progress_bar,
    tell,
)
from higan.errors import UsageError
from higan.files import shown, shown_text

if TYPE_CHECKING:
    from higan.api.results import Found


@command
@argument("stegos", type=PATH, nargs=-1, required=True)
@option("--output", "-o", "target", help="A file; a folder, to keep stored names; or - for standard output.")
@option("--identity", "-i", type=PATH, help="A secret key's file, in place of a passphrase.")
@option("--info", is_flag=True, help="Say what is there, and write nothing.")
@model_option
@passphrase_option
@force_option
@json_option
def reveal(
    stegos: tuple[Path, ...], target: str | None, identity: Path | None, info: bool, model: str | None,
    passphrase_file: Path | None, force: bool, as_json: bool,
) -> None:  # fmt: skip
    """Bring back what a picture holds, or a set of pictures.

    STEGOS is a picture, several, or a folder; - stands for standard input.
    """
    from higan.api.choices import needs_passphrase

    if info and target:
        raise UsageError("--info writes nothing, so it takes no -o")
    if identity:
        from higan.envelope.recipients import is_key_text

        if is_key_text(str(identity)):
            raise UsageError(
                "-i takes the key's file; as an argument, the key is now in your shell's history"
            )
    # A name that is still free may become a folder, with folders above it.
    is_file = target and not os.path.isdir(target) and (target == "-" or os.path.lexists(target))
    output = Path(target) if target and is_file and not target.endswith(("/", os.sep)) else None
    check_paths([*stegos, passphrase_file, identity], output, force=force, as_json=as_json)
    passphrase = get_passphrase(passphrase_file, needed=needs_passphrase(model) and not identity)
    with progress_bar():
        pictures = [source(path) for path in stegos]
        key_file: Any = None if identity is None else source(identity)
        found = higan.reveal(
            pictures if len(pictures) > 1 else pictures[0],
            passphrase=passphrase,
            identity=key_file,
            model=model,
        )
        written = None if info else _deliver(found, target, force)
    for notice in found.notices:
        tell(f"Note: {notice}")

    if as_json:
        facts = {
            "output": written and str(written),
            "method": found.method,
            "altered": found.altered,
            "notices": found.notices,
        }
        print_json(facts | found.secret.facts() | ({} if info or written else {"text": found.text}))
    elif info:
        print(f"{found.secret.description.capitalize()}, hidden by `{found.method}`")
        for name in found.secret.tree or ([found.name] if found.secret.noun == "file" else []):
            print(f"  {shown(name)}")
    elif written:
        tell(f"Revealed {found.secret.description} to {shown(written)}, hidden by `{found.method}`.")
    else:
        message = shown_text(found.text or "")
        print(message, end="\n" if is_terminal(sys.stdout) and not message.endswith("\n") else "")


def _deliver(found: "Found", target: str | None, force: bool) -> Path | None:
    """Where it went, or None for a message that is to be printed."""
    if target == "-":
        sys.stdout.buffer.write(found.to_bytes())
        return STANDARD
    if target is None and found.text is not None:
        return None
    # Names that the sender chose, such as `.profile`, get a folder of their own unless one is named.
    return found.save(target or ("." if found.secret.tree is None else "secret"), force=force)
