"""Finding the grid, undoing a resize's blur, and opening the payload."""

from collections.abc import Iterator

import numpy as np

from higan.arrays import Bytes, Floats
from higan.errors import DamagedError, NothingFoundError
from higan.keys import Credential
from higan.methods.robust import body, header
from higan.methods.robust.grid import Grid, grids_to_read
from higan.methods.robust.lattice import Sites

# In blocks squared. A bilinear resize to 1080 pixels is about 0.0005, and sharpening is negative.
_BLURS = np.linspace(-0.0012, 0.0024, 25, dtype=np.float32)
_BLURS_TO_TRY = 3


def read(pixels: Bytes, credential: Credential) -> bytes:
    for grid, coefficients, beliefs in marks(pixels):
        head = header.decode(beliefs, credential)
        sites = body.sites(grid, head)
        for restored in _restorations(pixels, grid, coefficients, sites):
            if (payload := body.decode(sites.beliefs(restored), head)) is not None:
                return payload
        raise DamagedError(header.PAST_REPAIR)
    raise NothingFoundError("this picture bears no mark of the robust method")


def marks(pixels: Bytes, skip: Grid | None = None) -> Iterator[tuple[Grid, Floats, Floats]]:
    """Each grid on which the picture bears the mark, its coefficients, and beliefs about its header."""
    for grid in grids_to_read((pixels.shape[1], pixels.shape[0])):
        if grid != skip and body.room(grid) > 0:
            coefficients = grid.read(pixels)
            if (beliefs := header.find(grid, coefficients)) is not None:
                yield grid, coefficients, beliefs


def _restorations(pixels: Bytes, grid: Grid, coefficients: Floats, sites: Sites) -> Iterator[Floats]:
    """The coefficients as they are, then sharpened by the amounts that best fit the lattices."""
    yield coefficients
    if grid.profile.lapped and sites.index.size:
        detail = grid.read_detail(pixels)
        ranked = sorted(_BLURS, key=lambda blur: -sites.coherence(coefficients + blur * detail))
        yield from (coefficients + blur * detail for blur in ranked[:_BLURS_TO_TRY])
