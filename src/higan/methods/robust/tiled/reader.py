"""From a grid's coefficients to the payload."""

from collections.abc import Iterator
from dataclasses import replace

from higan.envelope.credentials import Credential
from higan.methods.robust import mending
from higan.methods.robust.failures import damaged
from higan.methods.robust.luma import size_of
from higan.methods.robust.tiled import body, header
from higan.methods.robust.tiled.grids import TiledGrid, whole_grids
from higan.methods.robust.tiled.header import Signature
from higan.work.arrays import Uint8s


def signatures(luma: Uint8s, grids: list[TiledGrid] | None = None) -> Iterator[Signature]:
    """On each of the grids, by default those of an uncropped stego, that bears one."""
    for grid in whole_grids(size_of(luma)) if grids is None else grids:
        if grid.blocks * len(grid.planes) > header.site_count(grid):
            planes = grid.planes[: -(-header.site_count(grid) // grid.blocks)]
            if signature := header.find(grid, replace(grid, planes=planes).read(luma)):
                yield signature


def read(luma: Uint8s, signature: Signature, credential: Credential) -> bytes:
    head, opener = header.decode(signature.llrs, credential)
    for llrs in mending.readings(luma, signature.grid, body.sites(signature.grid, head)):
        if (payload := body.decode(llrs, head, opener)) is not None:
            return payload
    raise damaged()
