"""Public keys, in age's X25519 formats (docs/format/recipients.md)."""

import os
import secrets
from pathlib import Path

import bech32
import monocypher
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from higan.envelope.credentials import Credential
from higan.envelope.keys import KEY_BYTES, Keys
from higan.errors import InputError, OutputError, UsageError
from higan.files import FilePath, shown, write_file
from higan.pictures import Upload, uploaded

_PUBLIC_PREFIX, _SECRET_PREFIX = "age", "age-secret-key-"


class Recipient(Credential):
    """Locks a stego that only the matching identity opens."""

    salt_bytes = 32

    def __init__(self, recipient: str) -> None:
        super().__init__()
        if not (public := _decode(_PUBLIC_PREFIX, recipient)):
            # Never quoted: it may be a secret key, given by mistake.
            raise UsageError("the recipient is not a public key: that is age1 and 58 more characters")
        self._public = public

    def _draw(self) -> Keys:
        # A raw public key is a curve point, which would mark the stego. Elligator 2's form is uniform.
        salt, secret = monocypher.elligator_key_pair()
        shared = _exchange(secret, self._public)
        if shared is None:
            raise UsageError("the recipient's key is a weak point of the curve, which would protect nothing")
        self._derived[salt] = Keys(_root(shared, monocypher.elligator_map(salt), self._public), salt)
        return self._derived[salt]

    def _root(self, salt: bytes) -> bytes:
        return secrets.token_bytes(KEY_BYTES)  # a sender opens nothing but what it has just sealed


class Identity(Credential):
    """A secret key."""

    salt_bytes = 32

    def __init__(self, secret: bytes) -> None:
        super().__init__()
        self._secret = secret
        self._public = X25519PrivateKey.from_private_bytes(secret).public_key().public_bytes_raw()

    @property
    def recipient(self) -> str:
        """The public key, to give to senders."""
        return _encode(_PUBLIC_PREFIX, self._public)

    def to_text(self) -> str:
        return f"# public key: {self.recipient}\n{_encode(_SECRET_PREFIX, self._secret).upper()}\n"

    def save(self, path: FilePath) -> Path:
        """For the owner's eyes only. It never replaces a file, since a lost key is lost for good."""
        if os.path.isfile(path):
            raise OutputError(
                f"{shown(path)} already exists, and a key is never replaced; choose another name"
            )
        write_file(path, self.to_text().encode(), private=True)
        return Path(path)

    def _root(self, salt: bytes) -> bytes:
        ephemeral = monocypher.elligator_map(salt) if len(salt) == self.salt_bytes else bytes(32)
        shared = _exchange(self._secret, ephemeral)
        # Anyone could seal under an all-zero secret, so that opens nothing.
        return secrets.token_bytes(KEY_BYTES) if shared is None else _root(shared, ephemeral, self._public)


def keygen() -> Identity:
    return Identity(secrets.token_bytes(32))


def is_key_text(given: str) -> bool:
    """Whether it is a secret key itself, and not the name of its file."""
    return _SECRET_PREFIX in given.lower() and not os.path.isfile(given)


def read_identities(source: Identity | Upload | FilePath | bytes) -> list[Identity]:
    """From a key file, or from its text."""
    if isinstance(source, Identity):
        return [source]
    if isinstance(source, str) and is_key_text(source):
        source = Upload(source.encode(errors="replace"), "the identity")
    if isinstance(source, bytes):
        source = Upload(source, "the identity")
    if not isinstance(source, Upload):
        source = uploaded(source)
    # PowerShell's `>` writes UTF-16.
    encoding = "utf-16" if source.data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    keys = [_decode(_SECRET_PREFIX, line) for line in source.data.decode(encoding, "replace").splitlines()]
    if not any(keys):
        raise InputError(
            f"{shown(source.name)} holds no whole X25519 secret key, which is a line that begins "
            "AGE-SECRET-KEY-1; public, encrypted and SSH keys do not open a stego"
        )
    return [Identity(key) for key in keys if key]


def _exchange(secret: bytes, public: bytes) -> bytes | None:
    """None if the shared secret is all zeros."""
    try:
        return X25519PrivateKey.from_private_bytes(secret).exchange(X25519PublicKey.from_public_bytes(public))
    except ValueError:
        return None


def _root(shared: bytes, ephemeral: bytes, recipient: bytes) -> bytes:
    return HKDF(SHA256(), KEY_BYTES, ephemeral + recipient, b"higan/recipient").derive(shared)


def _encode(prefix: str, key: bytes) -> str:
    return bech32.bech32_encode(prefix, bech32.convertbits(key, 8, 5) or [])


def _decode(prefix: str, text: object) -> bytes | None:
    found, groups = bech32.bech32_decode(text.strip()) if isinstance(text, str) else (None, None)
    key = bech32.convertbits(groups, 5, 8, pad=False) if groups and found == prefix else None
    return bytes(key) if key and len(key) == 32 else None
