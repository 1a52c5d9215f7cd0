"""The public signature, the salt and the sealed header, carried by the blocks' brightness."""

import zlib
from dataclasses import dataclass

import numpy as np

from higan.coding import correction
from higan.envelope.credentials import Credential
from higan.envelope.keys import PUBLIC, SALT_BYTES, Keys
from higan.envelope.sealing import HEADER_OVERHEAD, Opener, Scheme, Sealer
from higan.errors import DamagedError, WrongPassphraseError
from higan.methods.robust.grid import Grid
from higan.methods.robust.lattice import Sites
from higan.work.arrays import Floats, Mask, Uint8s

SCHEME = Scheme("robust", 1)
TILES_A_SIDE = 10
TILES = TILES_A_SIDE**2
PAST_REPAIR = "this picture holds a secret, but it was compressed, resized or edited past repair"

_MIN_SITES = 1152
_PILOT_SHARE = 9  # one site in nine carries a known 0
_SIGNATURE_THRESHOLD = 18  # an innocent picture passes once in e^18, or 66 million
_MESSAGE_BYTES = SALT_BYTES + (3 + 13 + HEADER_OVERHEAD) + 4


@dataclass(frozen=True, eq=False)
class Header:
    keys: Keys
    body_bytes: int
    tiles: Mask  # which of the picture's tiles carry the body


def site_count(grid: Grid) -> int:
    """The header takes this many of the first coefficients."""
    return max(grid.blocks, _MIN_SITES)


def sites(grid: Grid) -> Sites:
    """The header's sites, pilots first."""
    purpose = f"robust/{grid.profile.name}/{grid.columns}x{grid.rows}"
    return Sites.at(grid, PUBLIC.order(f"{purpose}/order", site_count(grid)), PUBLIC, f"{purpose}/dither")


def encode(grid: Grid, header: Header, sealer: Sealer) -> Uint8s:
    """A bit for each of `sites(grid)`."""
    message = sealer.salt + sealer.header(
        header.body_bytes.to_bytes(3, "big") + np.packbits(header.tiles).tobytes()
    )
    pilots = np.zeros(_pilot_count(grid), np.uint8)
    return np.concatenate([pilots, correction.protect(_checked(message), site_count(grid) - pilots.size)])


def find(grid: Grid, coefficients: Floats) -> Floats | None:
    """LLRs about the header's bits, or None if the pilots show no signature."""
    if coefficients.size < site_count(grid):
        return None
    phases = sites(grid).phases(coefficients)
    pilots = _pilot_count(grid)
    resultant = np.exp(1j * phases[:pilots]).sum()
    if abs(resultant) ** 2 < _SIGNATURE_THRESHOLD * pilots:
        return None
    # Encoders that round downwards shift the brightness, and so every phase alike.
    return np.cos(phases[pilots:] - np.angle(resultant))


def decode(llrs: Floats, credential: Credential) -> tuple[Header, Opener]:
    checked = correction.recover(llrs, _MESSAGE_BYTES)
    message = checked[:-4]
    if checked != _checked(message):
        raise DamagedError(PAST_REPAIR)
    opener = credential.opener(SCHEME, message[:SALT_BYTES])
    fields = opener.header(message[SALT_BYTES:])
    if fields is None:
        raise WrongPassphraseError("this picture holds a secret, but the passphrase does not open it")
    tiles = np.unpackbits(np.frombuffer(fields[3:], np.uint8), count=TILES).astype(np.bool_)
    return Header(opener.keys, int.from_bytes(fields[:3], "big"), tiles), opener


def _checked(message: bytes) -> bytes:
    """A check that needs no key tells damage from a wrong passphrase."""
    return message + zlib.crc32(message).to_bytes(4, "big")


def _pilot_count(grid: Grid) -> int:
    return site_count(grid) // _PILOT_SHARE
