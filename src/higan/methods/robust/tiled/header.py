"""The public signature, the salt and the sealed header, carried by the blocks' brightness."""

from dataclasses import dataclass

import numpy as np

from higan.coding import correction
from higan.envelope.credentials import Credential
from higan.envelope.keys import PUBLIC, SALT_BYTES, Keys
from higan.envelope.sealing import HEADER_OVERHEAD, Opener, Scheme, Sealer
from higan.methods.robust.failures import CHECK_BYTES, checked, damaged, locked, unchecked
from higan.methods.robust.lattice import Sites
from higan.methods.robust.tiled.grids import TiledGrid
from higan.work.arrays import Floats, Mask, Uint8s

SCHEME = Scheme("robust", 1)
TILES_A_SIDE = 10
TILES = TILES_A_SIDE**2

_MIN_SITES = 1152
_PILOT_SHARE = 9  # one site in nine carries a known 0
_SIGNATURE_THRESHOLD = 18  # an innocent picture passes once in e^18, or 66 million
_SALT_SIZES = SALT_BYTES, 32  # under a passphrase, and for a recipient
_SEALED_BYTES = 3 + 13 + HEADER_OVERHEAD


@dataclass(frozen=True, eq=False)
class Header:
    keys: Keys
    body_bytes: int
    tiles: Mask  # which of the picture's tiles carry the body


@dataclass(frozen=True, eq=False)
class Signature:
    """What the pilots show."""

    grid: TiledGrid
    llrs: Floats  # of the header's bits


def site_count(grid: TiledGrid) -> int:
    """The header takes this many of the first coefficients."""
    return max(grid.blocks, _MIN_SITES)


def sites(grid: TiledGrid) -> Sites:
    """The header's sites, pilots first."""
    purpose = f"robust/{grid.profile.name}/{grid.columns}x{grid.rows}"
    return Sites.at(grid, PUBLIC.order(f"{purpose}/order", site_count(grid)), PUBLIC, f"{purpose}/dither")


def encode(grid: TiledGrid, header: Header, sealer: Sealer) -> Uint8s:
    """A bit for each of `sites(grid)`."""
    message = sealer.salt + sealer.header(
        header.body_bytes.to_bytes(3, "big") + np.packbits(header.tiles).tobytes()
    )
    zeros = np.zeros(_pilot_count(grid), np.uint8)
    return np.concatenate([zeros, correction.protect(checked(message), site_count(grid) - zeros.size)])


def pilots(grid: TiledGrid) -> Sites:
    return sites(grid)[: _pilot_count(grid)]


def find(grid: TiledGrid, coefficients: Floats) -> Signature | None:
    header, count = sites(grid), _pilot_count(grid)
    phases = header.phases(coefficients)
    resultant = np.exp(1j * phases[:count]).sum()
    if abs(resultant) ** 2 < _SIGNATURE_THRESHOLD * count:
        return None
    # Encoders that round downwards shift the brightness, and so every phase alike.
    llrs = np.cos(phases - np.angle(resultant)) * grid.presence.ravel()[header.index % grid.blocks]
    return Signature(grid, llrs[count:].astype(np.float32))


def decode(llrs: Floats, credential: Credential) -> tuple[Header, Opener]:
    messages = (correction.recover(llrs, size + _SEALED_BYTES + CHECK_BYTES) for size in _SALT_SIZES)
    message = next(filter(None, map(unchecked, messages)), None)
    if message is None:
        raise damaged()
    salt, sealed = message[:-_SEALED_BYTES], message[-_SEALED_BYTES:]
    if len(salt) != credential.salt_bytes:
        raise locked()
    opener = credential.opener(SCHEME, salt)
    if (fields := opener.header(sealed)) is None:
        raise locked()
    tiles = np.unpackbits(np.frombuffer(fields[3:], np.uint8), count=TILES).astype(np.bool_)
    return Header(opener.keys, int.from_bytes(fields[:3], "big"), tiles), opener


def _pilot_count(grid: TiledGrid) -> int:
    return site_count(grid) // _PILOT_SHARE
