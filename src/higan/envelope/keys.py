"""One stego's key streams and keyed orders (docs/format.md, "Keys")."""

from dataclasses import dataclass, field

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from higan.work.arrays import Indices, Uint8s

KEY_BYTES = 32
SALT_BYTES = 16


@dataclass(frozen=True)
class Keys:
    """The keys of one stego. Each `purpose` names an independent subkey."""

    root: bytes = field(repr=False)
    salt: bytes

    def stream(self, purpose: str, length: int) -> Uint8s:
        """The first `length` bytes of the purpose's ChaCha20 stream (read-only)."""
        cipher = Cipher(algorithms.ChaCha20(self.subkey(purpose), bytes(16)), mode=None)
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

    def subkey(self, purpose: str) -> bytes:
        return HKDF(SHA256(), KEY_BYTES, self.salt, f"higan/{purpose}".encode()).derive(self.root)


# For orders and streams that a reader needs before it knows the salt.
PUBLIC = Keys(bytes(KEY_BYTES), bytes(SALT_BYTES))
