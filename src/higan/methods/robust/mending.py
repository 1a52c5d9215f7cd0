"""Undoing what resizers and encoders did, by the amounts that best fit the lattices."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from higan.methods.robust.grid import Grid
from higan.methods.robust.lattice import Sites, climb
from higan.methods.robust.luma import blurred
from higan.work.arrays import Floats, Uint8s

# In blocks squared. A bilinear resize to 1080 pixels is about 0.0005, and sharpening is negative.
_BLURS = [0.0003 * notch for notch in range(-3, 8)]
# In blocks. A resize rounds the short side, which moves the bottom edge or the right one.
_STRETCHES = [(0, 0, 0, 0)] + [
    edges for by in (-0.06, -0.03, 0.03, 0.06) for edges in ((0, by, 0, 0), (0, 0, 0, by))
]
_OVERSHOOTS = [0, 1.5]
_CLIPPED_SHARE = 0.02  # of the pixels, from which clipping is worth undoing
_FADES = [0, 0.013, 0.026, 0.039]
_SAMPLE = 12_000  # sites enough to rank the amounts by
_CLEAN = 0.45  # a coherence at which mending is seldom needed


class Cures:
    """How a grid's coefficients change as each of its edges moves, and as blur and clipping are undone."""

    def __init__(self, luma: Uint8s, grid: Grid) -> None:
        by_x, by_xx, by_xxxx = grid.read_derivatives(luma, 0, 1, 2, 4)
        by_yy, by_xxyy = grid.read_derivatives(luma, 2, 0, 2)
        (by_y,), (by_yyyy,) = (grid.read_derivatives(luma, order, 0) for order in (1, 4))
        x, y = ((np.arange(count, dtype=np.float32) + 0.5) / count for count in (grid.columns, grid.rows))
        edges = by_x * (x - 1), by_x * -x, by_y * (y - 1)[:, None], by_y * -y[:, None]
        self._cures = np.stack(
            [*edges, -by_xx, -by_yy, by_xxxx + 2 * by_xxyy + by_yyyy, _clipped(luma, grid)]
        )
        self._grid = grid

    def fit(self, coefficients: Floats, sites: Sites, weights: Floats, harmonic: int) -> tuple[Floats, Grid]:
        """The coefficients and the grid at which Σ weights · cos(harmonic · phase) peaks.

        Sites whose bits are known take a `harmonic` of 1 and signed weights, and others a harmonic of 2.
        """
        phasors = weights * np.exp(1j * harmonic * sites.phases(coefficients))
        slopes = self._cures.reshape(len(self._cures), -1)[:, sites.index]
        slopes *= 2 * np.pi * harmonic / sites.step
        choices = product(_STRETCHES, _BLURS, _OVERSHOOTS if self._cures[-1].any() else [0])
        guesses = np.array([[*edges, blur, blur, blur**2 / 2, lost] for edges, blur, lost in choices], "f4")
        sample = slice(None, None, 1 + phasors.size // _SAMPLE)
        turned = np.angle(phasors[sample]) + guesses @ slopes[:, sample]
        amounts = guesses[(np.cos(turned) @ np.abs(phasors[sample])).argmax()]
        phasors *= np.exp(1j * (amounts @ slopes))
        scales = slopes.std(axis=1) + 1e-9
        slopes /= scales[:, None]
        # Where a cure moves a site far, its error does too: such sites would only mislead.
        amounts += climb(phasors / (1 + (slopes**2).mean(axis=0)), slopes) / scales
        moved = self._grid.moved(*amounts[:4].clip(-0.2, 0.2).tolist())
        return coefficients + np.tensordot(amounts, self._cures, 1), moved


def readings(luma: Uint8s, grid: Grid, sites: Sites, brightening: float = 0) -> Iterator[Floats]:
    """LLRs for the sites' bits, by ever more laborious guesses at what the picture went through."""
    if not grid.lapped:
        yield sites.llrs(grid.read(luma), np.ones(sites.index.size, np.float32))
        return
    single = sites[~sites.double & (grid.presence.ravel()[sites.index % grid.blocks] == 1)]
    sample = single[:: 1 + single.index.size // _SAMPLE]

    def llrs(mended: Floats) -> Floats:
        return sites.llrs(mended, _trust(grid, mended, single, sites.index))

    def coherence(mended: Floats) -> float:
        return float(np.cos(2 * sample.phases(mended)).mean())

    for _ in range(2 if single.index.size else 0):  # the second round reads where the first found the blocks
        coefficients = grid.read(luma)
        coefficients[0] -= brightening
        if coherence(coefficients) > _CLEAN:
            yield llrs(coefficients)
        cured, moved = Cures(luma, grid).fit(coefficients, single, np.ones_like(single.step), harmonic=2)
        faded = _faded_grain(grid, coefficients)
        # Sharpening also lifts faded grain, so it may fit best in a picture that was never blurred.
        for start in (cured, coefficients):
            yield llrs(max((start + fade * faded for fade in _FADES), key=coherence))
        grid = moved


def _clipped(luma: Uint8s, grid: Grid) -> Floats:
    """The shape of what white and black cut off from the ripples beside sharp edges, as on a page."""
    ends = (luma == 255).astype(np.int8) - (luma == 0)
    if np.count_nonzero(ends) < _CLIPPED_SHARE * luma.size:
        return np.zeros((len(grid.planes), grid.rows, grid.columns), np.float32)
    values = luma.astype(np.float32)
    return grid.read(ends * np.sqrt(blurred(np.abs(values - blurred(values, 2)), 4)))


def _trust(grid: Grid, coefficients: Floats, single: Sites, index: np.ndarray) -> Floats:
    """For each of `index`, by how well the sites near it and those of its plane keep to their lattices."""
    fits = np.cos(2 * single.phases(coefficients))
    overall = max(float(fits.mean()), 0.02)
    plane, block = np.divmod(single.index, grid.blocks)

    def nearby(values: Floats | None) -> Floats:
        sums = np.bincount(block, values, grid.blocks).reshape(grid.rows, grid.columns)
        return blurred(sums.astype(np.float32), 2).ravel()

    local = (nearby(fits) + 4 * overall) / (nearby(None) + 4)
    count = len(grid.planes)
    by_plane = (np.bincount(plane, fits, count) + 50 * overall) / (np.bincount(plane, None, count) + 50)
    coherence = (local[index % grid.blocks] * by_plane[index // grid.blocks].clip(0) / overall).clip(
        0.01, 0.6
    )
    # For Gaussian noise, this is the inverse of its variance.
    return (grid.presence.ravel()[index % grid.blocks] / -np.log(coherence)).astype(np.float32)


def _faded_grain(grid: Grid, coefficients: Floats) -> Floats:
    """The shape of what an encoder takes from a sky. WebP shrinks fine grain most where it stands alone."""
    down, across, step, _ = np.array(grid.planes, np.float32).T[..., None, None]
    turns = coefficients / step
    capped = np.minimum(turns[4:] ** 2, 0.25)  # so that one line does not make a block count as busy
    energy = np.pad(16 * capped.mean(axis=0), (1, 0), "edge")  # 1 for unharmed grain alone
    nearby = (energy[1:, 1:] + energy[1:, :-1] + energy[:-1, 1:] + energy[:-1, :-1]) / 4
    return np.hypot(down + 0.5, across + 0.5) * step * np.tanh(4 * turns) / np.maximum(nearby, 0.4)
