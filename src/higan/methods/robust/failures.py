"""Telling damage from a wrong passphrase, by a check that needs no key."""

import zlib

from higan.errors import DamagedError, WrongPassphraseError

CHECK_BYTES = 4


def checked(message: bytes) -> bytes:
    return message + zlib.crc32(message).to_bytes(CHECK_BYTES, "big")


def unchecked(received: bytes) -> bytes | None:
    """The message, or None if it fails its check."""
    return received[:-CHECK_BYTES] if checked(received[:-CHECK_BYTES]) == received else None


def damaged() -> DamagedError:
    return DamagedError("this picture holds a secret, but it was compressed, resized or edited past repair")


def locked() -> WrongPassphraseError:
    return WrongPassphraseError("this picture holds a secret, but the passphrase does not open it")
