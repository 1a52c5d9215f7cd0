"""Writing on JPEG's own blocks, with as much headroom as a real JPEG turns out to need."""

from contextlib import suppress

from higan.envelope.credentials import Credential
from higan.errors import CapacityError, HiganError
from higan.methods.robust.luma import luma_of
from higan.methods.robust.modulation import Part, modulate
from higan.methods.robust.tiled import body, header, reader
from higan.methods.robust.tiled.grids import TiledGrid
from higan.pictures import Picture
from higan.pictures.channel import through
from higan.work.arrays import Uint8s

_CAUTIONS = (0, 0.5, 1, 2, 4)


def write(pixels: Uint8s, grid: TiledGrid, credential: Credential, payload: bytes) -> Uint8s:
    """The least changed stego that passes the profile's trial."""
    sealer = credential.sealer(header.SCHEME)
    sealed = sealer.body(payload)
    tiles = body.choose_tiles(grid, grid.read(luma_of(pixels)), len(sealed))
    head = header.Header(sealer.keys, len(sealed), tiles)
    sites = body.sites(grid, head)
    parts = [
        Part(header.sites(grid), header.encode(grid, head, sealer), 1),
        Part(sites, body.encode(sealed, sealer.keys, sites.bit_count), 1),
    ]
    for caution in _CAUTIONS:
        stego = modulate(pixels, grid, parts, caution)
        received = luma_of(through(grid.profile.trial, Picture(stego)).pixels)
        for signature in reader.signatures(received, [grid]):
            with suppress(HiganError):
                if reader.read(received, signature, credential) == payload:
                    return stego
    raise CapacityError("this cover's contrast is too harsh to keep the secret through JPEG; use another")
