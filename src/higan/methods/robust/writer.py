"""Moving a cover's coefficients to their bits, within the range of 8-bit pixels."""

import numpy as np

from higan.envelope.credentials import Credential
from higan.envelope.keys import Keys
from higan.errors import CapacityError
from higan.methods.robust import body, header, reader
from higan.methods.robust.basis import BLOCK
from higan.methods.robust.grid import Grid
from higan.methods.robust.headroom import make_room
from higan.methods.robust.lattice import Sites
from higan.pictures import Picture
from higan.work.arrays import Floats, Uint8s

_CAUTIONS = (0, 0.5, 1, 2, 4)
_ROUNDS = 4
_CLOSE_ENOUGH = 0.45  # in coefficient units; rounding to 8 bits alone leaves 0.29


def write(pixels: Uint8s, grid: Grid, credential: Credential, payload: bytes) -> Uint8s:
    """The least changed stego that passes the profile's trial."""
    sealer = credential.sealer(header.SCHEME)
    keys = sealer.keys
    pixels = _without_other_signatures(pixels, grid, keys)
    sealed = sealer.body(payload)
    head = header.Header(keys, len(sealed), body.choose_tiles(grid, grid.read(pixels), len(sealed)))
    sites = body.sites(grid, head)
    parts = [
        (header.sites(grid), header.encode(grid, head, sealer)),
        (sites, body.encode(sealed, keys, sites.bit_count)),
    ]
    for caution in _CAUTIONS:
        stego = modulate(pixels, grid, parts, caution)
        received = Picture(stego)
        for channel in grid.profile.trial:
            received = channel.apply(received)
        if reader.holds(received.pixels, credential, payload):
            return stego
    raise CapacityError("this cover's contrast is too harsh to keep the secret through JPEG; use another")


def _without_other_signatures(pixels: Uint8s, grid: Grid, keys: Keys) -> Uint8s:
    """Scramble any earlier header on another grid, or a reader might return the earlier secret."""
    for other, _, _ in reader.signatures(pixels, skip=grid):
        sites = header.sites(other)
        pixels = modulate(
            pixels, other, [(sites, keys.stream("robust/erase", sites.bit_count) & np.uint8(1))], caution=0
        )
    return pixels


def modulate(pixels: Uint8s, grid: Grid, parts: list[tuple[Sites, Uint8s]], caution: float) -> Uint8s:
    index = np.concatenate([sites.index for sites, _ in parts])
    steps = np.concatenate([sites.step for sites, _ in parts])
    energy = np.bincount(index % grid.blocks, steps**2 / 12, grid.blocks).reshape(grid.rows, grid.columns)
    grain = grid.profile.compensation * np.sqrt(energy) / BLOCK
    base = make_room(pixels, grid, grain.astype(np.float32), caution)
    coefficients = grid.read(base)
    missing = grid.profile.compensation * np.concatenate(
        [sites.moves(coefficients, bits) for sites, bits in parts]
    )
    targets = coefficients.ravel()[index] + missing
    change: Floats = np.zeros(coefficients.shape, np.float32)
    stego = base.copy()
    for _ in range(_ROUNDS):  # each round makes up for what clipping took from the last
        change.ravel()[index] += missing
        grid.add(base, change, out=stego)
        missing = targets - grid.read(stego).ravel()[index]
        if np.sqrt(np.mean(missing**2)) < _CLOSE_ENOUGH:
            break
    return stego
