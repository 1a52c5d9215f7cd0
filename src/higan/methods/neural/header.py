"""The header: one cell, copied to places far apart, with a public signature, the salt and sealed fields."""

import hashlib
import struct
from collections import Counter
from dataclasses import dataclass

import numpy as np

from higan.envelope.credentials import Credential
from higan.envelope.keys import SALT_BYTES, Keys
from higan.envelope.sealing import Scheme, Sealer
from higan.errors import DamagedError, NothingFoundError, WrongPassphraseError
from higan.methods.neural.cells import Cells
from higan.pictures import Picture
from higan.work.arrays import Indices, Uint8s

SCHEME = Scheme("neural", 1)
SIGNATURE = bytes.fromhex("9d4e61c7")
FIELDS = struct.Struct(">8sIII15s120s")
STRENGTH_BITS = 5
MAX_SALTS = 3  # each costs a key derivation


@dataclass(frozen=True)
class Header:
    model: bytes  # the first 8 bytes of the SHA-256 of the decoder's file
    size: tuple[int, int]  # the secret's width and height
    packets: int
    digest: bytes
    strengths: bytes  # one for each plane

    def sealed(self, sealer: Sealer) -> Uint8s:
        bits = np.unpackbits(np.frombuffer(self.strengths, np.uint8)[:, None], axis=1)[:, -STRENGTH_BITS:]
        strengths = np.packbits(bits).tobytes()
        fields = FIELDS.pack(self.model, *self.size, self.packets, self.digest, strengths)
        return np.frombuffer(SIGNATURE + sealer.salt + sealer.header(fields), np.uint8)


def header_places(usable: Indices) -> Indices:
    """The first and last cell lie in opposite corners, so that no one rectangle covers both."""
    copies = 2 if len(usable) < 128 else min(3 + len(usable) // 500, 32)
    # A golden-ratio walk keeps the copies between them out of any one row or column.
    shares = np.append(np.arange(copies - 1) * 0.618034 % 1, 1)
    return usable[sorted({int(share * (len(usable) - 1)) for share in shares})]


def signed_rows(contents: Uint8s) -> Indices:
    return np.flatnonzero((contents[:, : len(SIGNATURE)] == np.frombuffer(SIGNATURE, np.uint8)).all(axis=1))


def is_signed(pixels: Uint8s) -> bool:
    """In a large picture, one signature can be chance."""
    cells = Cells(*pixels.shape[:2])
    return len(signed_rows(cells.openings(pixels))) > (cells.count > 4096)


def open_header(contents: Uint8s, credential: Credential) -> tuple[Header, Keys, Indices]:
    """The header, its keys, and the rows of `contents` that hold it unharmed."""
    signed = signed_rows(contents)
    copies = Counter(contents[number].tobytes() for number in signed)
    salts: set[bytes] = set()
    for copy, _ in copies.most_common():
        salt, sealed = copy[len(SIGNATURE) :][:SALT_BYTES], copy[len(SIGNATURE) + SALT_BYTES :]
        if len(salts := salts | {salt}) > MAX_SALTS:
            break
        opener = credential.opener(SCHEME, salt)
        if (fields := opener.header(sealed)) is not None:
            unharmed = (contents[signed] == np.frombuffer(copy, np.uint8)).all(axis=1)
            return _parse(fields), opener.keys, signed[unharmed]
    if len(copies) < len(signed):  # two copies agree, so they are as they were written
        raise WrongPassphraseError("the passphrase is wrong")
    if len(signed) > 1:  # a single signature can be chance: one 100-megapixel photo in 10,000 has one
        raise DamagedError("the picture was changed past repair, or the passphrase is wrong")
    raise NothingFoundError("no `neural` header")


def picture_digest(stego: Picture, cells: Cells, header_cells: Indices) -> bytes:
    """Of all that a viewer shows, except the bits that hold the header itself."""
    pixels = stego.pixels.copy()
    cells.put(pixels, header_cells, cells.take(pixels, header_cells) & 0xFC)
    if stego.alpha is not None:
        pixels *= (stego.alpha == 255)[..., None]
    return hashlib.sha256(pixels.data).digest()[:15]


def _parse(fields: bytes) -> Header:
    model, width, height, packets, digest, packed = FIELDS.unpack(fields)
    bits = np.unpackbits(np.frombuffer(packed, np.uint8)).reshape(-1, STRENGTH_BITS)
    return Header(
        model, (width, height), packets, digest, (np.packbits(bits, axis=1) >> 8 - STRENGTH_BITS).tobytes()
    )
