"""Passphrases and keys on the command line."""

import getpass
import os
import sys
from pathlib import Path

from click import command, option

import higan
from higan.cli.streams import read_input
from higan.cli.terminal import PATH, is_terminal, tell
from higan.errors import InputError, UsageError
from higan.files import shown

PASSPHRASE_VARIABLE = "HIGAN_PASSPHRASE"
passphrase_option = option(
    "--passphrase-file",
    type=PATH,
    help="Read the passphrase from this file, not from HIGAN_PASSPHRASE or a prompt.",
)


@command
@option("--output", "-o", type=PATH, required=True, help="A new file for the secret key.")
def keygen(output: Path) -> None:
    """Make a key pair, and print the public key that senders give to `hide -r`."""
    identity = higan.keygen()
    if output == Path("-"):
        raise UsageError("name a file for the secret key")
    identity.save(output)
    tell(f"Wrote the secret key to {shown(output)}. Give senders this public key:")
    print(identity.recipient)


def get_passphrase(file: Path | None, *, needed: bool, new: bool = False) -> str | None:
    """If none is needed, a named file goes on to be refused; the environment was not meant for this."""
    if file is not None:
        try:
            return read_input(file).decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise InputError(f"{shown(file)} is not UTF-8 text") from None
    if not needed:
        return None
    if PASSPHRASE_VARIABLE in os.environ:
        return os.environ[PASSPHRASE_VARIABLE]
    if not (is_terminal(sys.stdin) or is_terminal(sys.stderr)):
        raise UsageError(
            f"no terminal to ask for a passphrase: set {PASSPHRASE_VARIABLE} or use --passphrase-file"
        )
    return _ask_for_new() if new else getpass.getpass("Passphrase: ")


def _ask_for_new() -> str:
    can_show = is_terminal(sys.stderr)  # else it would be lost, or end up in a log
    passphrase = getpass.getpass(
        "Passphrase (leave it empty to have one made): " if can_show else "Passphrase: "
    )
    if not passphrase and can_show:
        passphrase = higan.new_passphrase()
        tell(f"Your passphrase is shown only this once. Write it down:\n\n    {passphrase}\n")
    elif passphrase and getpass.getpass("The same again: ") != passphrase:
        raise UsageError("the two passphrases differ")
    return passphrase
