"""What a user gives to lock or open a stego, and the keys that follow from it."""

import secrets
import unicodedata
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from higan.envelope.keys import KEY_BYTES, SALT_BYTES, Keys
from higan.envelope.sealing import Opener, Scheme, Sealer
from higan.errors import UnsupportedError, UsageError


class Credential:
    """It remembers what it derived, so reading back costs no second Argon2."""

    salt_bytes = SALT_BYTES

    def __init__(self) -> None:
        self._derived: dict[bytes, Keys] = {}
        self._ahead: list[Future[Keys]] = []

    def sealer(self, scheme: Scheme) -> Sealer:
        """For one new stego."""
        return Sealer(scheme, self._fresh_keys)

    def opener(self, scheme: Scheme, salt: bytes) -> Opener:
        return Opener(scheme, self._keys(salt))

    @contextmanager
    def deriving_ahead(self) -> Iterator[Future[Keys]]:
        """Work on the next stego's keys while the block reads and compresses."""
        with ThreadPoolExecutor(1) as pool:
            self._ahead.append(keys := pool.submit(self._draw))
            yield keys

    def _fresh_keys(self) -> Keys:
        with suppress(IndexError):
            return self._ahead.pop().result()  # a pop is atomic, so no two threads share a salt
        return self._draw()

    def _draw(self) -> Keys:
        return self._keys(secrets.token_bytes(self.salt_bytes))

    def _keys(self, salt: bytes) -> Keys:
        if salt not in self._derived:
            self._derived[salt] = Keys(self._root(salt), salt)
        return self._derived[salt]

    def _root(self, salt: bytes) -> bytes:
        raise NotImplementedError


class RawKey(Credential):
    def __init__(self, key: bytes) -> None:
        super().__init__()
        if not (isinstance(key, bytes) and len(key) == KEY_BYTES):
            raise UsageError(f"a key is exactly {KEY_BYTES} bytes")
        self._key = key

    def _root(self, salt: bytes) -> bytes:
        return self._key


class Passphrase(Credential):
    def __init__(self, passphrase: str) -> None:
        super().__init__()
        if not (isinstance(passphrase, str) and passphrase):
            raise UsageError("the passphrase is empty" if passphrase == "" else "a passphrase is text")
        self._passphrase = unicodedata.normalize("NFC", passphrase).encode(errors="surrogatepass")

    def _root(self, salt: bytes) -> bytes:
        try:
            argon2 = Argon2id(salt=salt, length=KEY_BYTES, iterations=3, lanes=4, memory_cost=64 * 1024)
        except UnsupportedAlgorithm:
            raise UnsupportedError(
                "this `cryptography` has no Argon2id, which passphrases need: install its official wheel"
            ) from None
        return argon2.derive(self._passphrase)


def new_passphrase() -> str:
    """Six of 7,772 words: 77 bits. They are the EFF's long list (CC BY 3.0), less four with hyphens."""
    words = Path(__file__).with_name("words.txt").read_text().split()
    return " ".join(secrets.choice(words) for _ in range(6))
