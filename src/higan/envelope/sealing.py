"""Encrypting and authenticating a stego's header and body (docs/format.md, "Keys")."""

from collections.abc import Callable
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from higan.envelope.keys import Keys
from higan.errors import NewerVersionError

TAG_BYTES = 16  # what sealing adds to a body
HEADER_OVERHEAD = 1 + TAG_BYTES  # and to a header's fields
_NONCE = bytes(12)


class Scheme(NamedTuple):
    """One layout of one method."""

    name: str  # names the subkeys
    version: int  # the first byte of the header


class Sealer:
    """A second message under one subkey and nonce would give both away.

    So a sealer draws a salt of its own, and uses each cipher up.
    """

    def __init__(self, scheme: Scheme, fresh_keys: Callable[[], Keys]) -> None:
        self.keys, self._version = fresh_keys(), scheme.version
        self.salt = self.keys.salt
        self._ciphers = {part: _cipher(scheme, self.keys, part) for part in ("header", "body")}

    def header(self, fields: bytes) -> bytes:
        return self._ciphers.pop("header").encrypt(_NONCE, bytes([self._version]) + fields, None)

    def body(self, payload: bytes) -> bytes:
        return self._ciphers.pop("body").encrypt(_NONCE, payload, None)


class Opener(NamedTuple):
    """Each part opens to None if the key is wrong or a bit has changed."""

    scheme: Scheme
    keys: Keys

    def header(self, sealed: bytes) -> bytes | None:
        header = self._open("header", sealed)
        if header and header[0] != self.scheme.version:
            raise NewerVersionError(f"this picture was made by a newer version of higan (format {header[0]})")
        return header[1:] if header else None

    def body(self, sealed: bytes) -> bytes | None:
        return self._open("body", sealed)

    def _open(self, part: str, sealed: bytes) -> bytes | None:
        try:
            return _cipher(self.scheme, self.keys, part).decrypt(_NONCE, sealed, None)
        except InvalidTag:
            return None


def _cipher(scheme: Scheme, keys: Keys, part: str) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(keys.subkey(f"{scheme.name}/{part}"))
