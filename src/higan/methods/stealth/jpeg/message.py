"""A payload under its salt and sealed header, in luma's coefficients (docs/format/stealth-jpeg.md)."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.coding import syndrome
from higan.envelope.credentials import Credential
from higan.envelope.sealing import HEADER_OVERHEAD, TAG_BYTES, Scheme
from higan.errors import DamagedError, NothingFoundError
from higan.methods.stealth import blocks
from higan.methods.stealth.jpeg import groups
from higan.methods.stealth.jpeg.sites import MIN_BLOCKS, Sites
from higan.methods.stealth.jpeg.turns import Turn, upright_turns
from higan.work.arrays import Floats, Uint8s

SCHEME = Scheme("stealth-jpeg", 2)
HEADER = struct.Struct(">BIH")  # a group's size, sealed body's bytes, high layer's bits a block
OVERHEAD = HEADER.size + HEADER_OVERHEAD + TAG_BYTES  # and the salt


def room(block_count: int) -> int:
    """Half a bit a coefficient. By then the changes are plain to the eye in a coarse file."""
    return 4 * block_count - TAG_BYTES


def write(
    modes: NDArray[Any], turn: Turn, weights: Floats, payload: bytes, credential: Credential, quiet_bytes: int
) -> None:
    """Change modes[v, u, rows, columns] in place. `weights`, which is used up, is what `weigh` gave."""
    upright, sealer = turn.view(modes), credential.sealer(SCHEME)
    sites, sealed = Sites.of(*upright.shape[2:]), sealer.body(payload)
    values, costs, polarities = (sites.swap(plane.ravel()) for plane in (_values(modes, turn), *weights))
    steps, body = np.zeros(len(values), np.uint8), sites.body

    size = groups.size_for(body.stop, len(sealed), quiet_bytes)
    before, chosen = groups.sums(values[body], size), groups.cheapest(costs[body], size)
    after, high_bits = blocks.write(
        before, costs[body][chosen], sealed, sealer.keys, polarities[body][chosen]
    )
    steps[body][chosen] = after - before

    header = sealer.header(HEADER.pack(size, len(sealed), high_bits))
    for field, data in ((sites.salt, sealer.salt), (sites.header, header)):
        before, bits = groups.sums(values[field], 1)[None], np.unpackbits(np.frombuffer(data, np.uint8))
        # The low layer alone: it works in any cover, so a reader need not be told a split.
        after = syndrome.embed(before, costs[None, field], bits[None], 0, polarities[None, field])
        steps[field] = (after - before)[0]
    signed = sites.swap(steps).view(np.int8).reshape(upright.shape) * turn.signs
    changed = np.unravel_index(np.flatnonzero(signed != 0), upright.shape)
    upright[changed] += signed[changed]


def read(modes: NDArray[Any], credential: Credential) -> bytes:
    """The payload. A picture that holds none costs one key derivation and two short syndromes."""
    damaged = False
    for turn in upright_turns(modes) if modes[0, 0].size >= MIN_BLOCKS else ():
        sites = Sites.of(*turn.view(modes).shape[2:])
        values = sites.swap(_values(modes, turn).ravel())
        opener = credential.opener(SCHEME, _field(values[sites.salt], credential.salt_bytes))
        if header := opener.header(_field(values[sites.header], HEADER.size + HEADER_OVERHEAD)):
            size, byte_count, high_bits = HEADER.unpack(header)
            sums = groups.sums(values[sites.body], size) if size else values[:0]
            sealed = blocks.read(sums, byte_count, high_bits, opener.keys)
            if sealed and (payload := opener.body(sealed)) is not None:
                return payload
            damaged = True
    if damaged:
        raise DamagedError("a stealth secret is here, but the picture was changed, and all of it is needed")
    raise NothingFoundError("this picture holds nothing for this passphrase")


def _values(modes: NDArray[Any], turn: Turn) -> Uint8s:
    """The upright coefficients, modulo 256."""
    values = np.ascontiguousarray(turn.view(modes.astype(np.int8)))
    values *= turn.signs
    return values.view(np.uint8)


def _field(values: Uint8s, byte_count: int) -> bytes:
    return np.packbits(syndrome.extract(values[None], 8 * byte_count, high_bits=0)).tobytes()
