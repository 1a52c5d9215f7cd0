"""From a passphrase to sealed bytes, key streams and keyed orders (docs/format.md, "Keys")."""

import secrets
import unicodedata
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from higan.errors import UsageError
from higan.work.arrays import Indices, Uint8s

KEY_BYTES = 32
SALT_BYTES = 16
TAG_BYTES = 16


@dataclass(frozen=True)
class Keys:
    """The keys of one stego. Each `purpose` names an independent subkey."""

    root: bytes = field(repr=False)
    salt: bytes

    def stream(self, purpose: str, length: int) -> Uint8s:
        """The first `length` bytes of the purpose's ChaCha20 stream (read-only)."""
        cipher = Cipher(algorithms.ChaCha20(self._subkey(purpose), bytes(16)), mode=None)
        return np.frombuffer(cipher.encryptor().update(bytes(length)), np.uint8)

    def order(self, purpose: str, length: int) -> Indices:
        """A keyed permutation of range(length)."""
        # Each index rides in the low bits of its draw: no ties, so every sort gives one answer.
        index_mask = np.uint64((1 << length.bit_length()) - 1)
        draws = self.stream(purpose, 8 * length).view("<u8") & ~index_mask
        draws |= np.arange(length, dtype=np.uint64)
        draws.sort()
        draws &= index_mask
        return draws.view(np.int64)

    def seal(self, purpose: str, message: bytes) -> bytes:
        """Encrypt and authenticate. The nonce is fixed, so never seal twice for one purpose and salt."""
        return ChaCha20Poly1305(self._subkey(purpose)).encrypt(bytes(12), message, None)

    def unseal(self, purpose: str, sealed: bytes) -> bytes | None:
        """The message, or None if the key is wrong or a bit has changed."""
        try:
            return ChaCha20Poly1305(self._subkey(purpose)).decrypt(bytes(12), sealed, None)
        except InvalidTag:
            return None

    def _subkey(self, purpose: str) -> bytes:
        return HKDF(SHA256(), KEY_BYTES, self.salt, f"higan/{purpose}".encode()).derive(self.root)


# For orders and streams that a reader needs before it knows the salt.
PUBLIC = Keys(bytes(KEY_BYTES), bytes(SALT_BYTES))


class Credential:
    """A passphrase or a raw key. It remembers what it derived, so reading back costs no second Argon2."""

    def __init__(self, passphrase: str | None = None, key: bytes | None = None) -> None:
        if (passphrase is None) == (key is None):
            raise UsageError("give either a passphrase or a key")
        if key is not None and not (isinstance(key, bytes) and len(key) == KEY_BYTES):
            raise UsageError(f"a key is exactly {KEY_BYTES} bytes")
        if passphrase is not None and not isinstance(passphrase, str):
            raise UsageError("a passphrase is text")
        if passphrase == "":
            raise UsageError("the passphrase is empty")
        self._passphrase = unicodedata.normalize("NFC", passphrase or "").encode(errors="surrogatepass")
        self._key = key
        self._derived: dict[bytes, Keys] = {}
        self._ahead: list[Future[Keys]] = []

    def derive_ahead(self) -> None:
        """Start on the next fresh keys, while the caller reads and compresses."""
        pool = ThreadPoolExecutor(1)
        self._ahead.append(pool.submit(self.keys, secrets.token_bytes(SALT_BYTES)))
        pool.shutdown(wait=False)

    def fresh_keys(self) -> Keys:
        """Keys under a new random salt: one call for each stego."""
        with suppress(IndexError):
            return self._ahead.pop().result()  # a pop is atomic, so no two threads share a salt
        return self.keys(secrets.token_bytes(SALT_BYTES))

    def keys(self, salt: bytes) -> Keys:
        if salt not in self._derived:
            self._derived[salt] = Keys(self._key or self._stretch(salt), salt)
        return self._derived[salt]

    def _stretch(self, salt: bytes) -> bytes:
        argon2 = Argon2id(salt=salt, length=KEY_BYTES, iterations=3, lanes=4, memory_cost=64 * 1024)
        return argon2.derive(self._passphrase)
