"""Finding the grid, undoing what resizers and encoders did, and opening the payload."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from higan.envelope.credentials import Credential
from higan.errors import DamagedError, HiganError, NothingFoundError
from higan.methods.robust import body, header
from higan.methods.robust.grid import Grid, grids_to_read
from higan.methods.robust.lattice import Sites
from higan.work.arrays import Floats, Uint8s

# In blocks squared. A bilinear resize to 1080 pixels is about 0.0005, and sharpening is negative.
_BLURS = [0.00015 * notch for notch in range(-6, 15)]
_FADES = [0, 0.013, 0.026, 0.039]
_TRIES = 3


def read(pixels: Uint8s, credential: Credential) -> bytes:
    for grid, coefficients, llrs in signatures(pixels):
        head, opener = header.decode(llrs, credential)
        sites = body.sites(grid, head)
        for restored in _restorations(pixels, grid, coefficients, sites):
            if (payload := body.decode(sites.llrs(restored), head, opener)) is not None:
                return payload
        raise DamagedError(header.PAST_REPAIR)
    raise NothingFoundError("this picture bears no signature of the robust method")


def holds(pixels: Uint8s, credential: Credential, payload: bytes) -> bool:
    try:
        return read(pixels, credential) == payload
    except HiganError:
        return False


def signatures(pixels: Uint8s, skip: Grid | None = None) -> Iterator[tuple[Grid, Floats, Floats]]:
    """Each grid on which the picture bears the signature, its coefficients, and llrs about its header."""
    for grid in grids_to_read((pixels.shape[1], pixels.shape[0])):
        if grid != skip and body.room(grid) > 0:
            coefficients = grid.read(pixels)
            if (llrs := header.find(grid, coefficients)) is not None:
                yield grid, coefficients, llrs


def _restorations(pixels: Uint8s, grid: Grid, coefficients: Floats, sites: Sites) -> Iterator[Floats]:
    """The coefficients as they are, then mended by the amounts that best fit the lattices."""
    yield coefficients
    if not grid.profile.lapped or not sites.index.size:
        return
    detail, faded = grid.read_detail(pixels), _faded_grain(grid, coefficients)

    def mended(amounts: tuple[float, float]) -> Floats:
        return coefficients + amounts[0] * detail + amounts[1] * faded

    ranked = sorted(product(_BLURS, _FADES), key=lambda amounts: -sites.coherence(mended(amounts)))
    # Sharpening also lifts faded grain, so it may rank first in a picture that was never blurred.
    unblurred = next(amounts for amounts in ranked if amounts[0] == 0)
    yield from map(mended, dict.fromkeys([ranked[0], unblurred, *ranked[1:_TRIES]]))


def _faded_grain(grid: Grid, coefficients: Floats) -> Floats:
    """The shape of what an encoder takes from a sky. WebP shrinks fine grain most where it stands alone."""
    down, across, step, _ = np.array(grid.profile.planes, np.float32).T[..., None, None]
    turns = coefficients / step
    capped = np.minimum(turns[4:] ** 2, 0.25)  # so that one line does not make a block count as busy
    energy = np.pad(16 * capped.mean(axis=0), (1, 0), "edge")  # 1 for unharmed grain alone
    nearby = (energy[1:, 1:] + energy[1:, :-1] + energy[:-1, 1:] + energy[:-1, :-1]) / 4
    return np.hypot(down + 0.5, across + 0.5) * step * np.tanh(4 * turns) / np.maximum(nearby, 0.4)
