"""From a canvas's coefficients to the envelope that it carries."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from higan.envelope.credentials import Credential
from higan.methods.robust import mending
from higan.methods.robust.canvas import codes, envelope, layout, levels
from higan.methods.robust.canvas.layout import BLOCKS, FORMS, SIDE, Form
from higan.methods.robust.canvas.texture import CELL, Survey, by_block
from higan.methods.robust.failures import damaged
from higan.methods.robust.grid import Grid
from higan.methods.robust.luma import blurred
from higan.work.arrays import Floats, Indices, Uint8s

_MIN_SIDE = 300  # pixels in a canvas
_KINDS = [0.15, 1.3, 1.9, 2.6, 4.5]  # textures that part the cells, which were written and harmed unalike
_SIGNATURE_THRESHOLD = 60  # of a chi-square; an innocent picture passes less than once in 100 million
_HINT_THRESHOLD = 3.7  # in deviations
_DOUBT = 0.04  # in pilots a block: how slowly nearby ones outweigh the rest
_SHIFTS = np.arange(-12, 12, dtype=np.float32) / 24  # of brightness, in steps


@dataclass(frozen=True, eq=False)
class Signature:
    """What the pilots show."""

    grid: Grid  # of the header's planes
    kinds: Indices  # of each block
    coefficients: Floats
    form: Form
    strength: float
    brightening: float  # what the picture's journey added to the first plane
    coherence: Floats  # for each block, of the pilots in all blocks of its kind

    @property
    def header_llrs(self) -> Floats:
        sites = layout.header(self.form)
        return np.cos(sites.phases(self.coefficients)) * self.trust[sites.index % BLOCKS]

    @cached_property
    def trust(self) -> Floats:
        """For each block: its kind's coherence, amended by how the pilots near it fared."""
        pilots = layout.pilots()
        block = pilots.index % BLOCKS
        fits = np.cos(pilots.phases(self.coefficients)) * _signs()[FORMS.index(self.form)]
        seen, expected = (
            blurred(
                np.bincount(block, each * self.coherence[block], BLOCKS)
                .astype(np.float32)
                .reshape(SIDE, SIDE),
                4,
            )
            for each in (fits, self.coherence[block])
        )
        coherence = (self.coherence * ((seen + _DOUBT) / (expected + _DOUBT)).ravel()).clip(0, 0.8)
        return coherence / (1 - coherence**2)


def may_find(luma: Uint8s, grid: Grid) -> bool:
    """A test that is far quicker than `find`, and passes about one innocent picture in a hundred."""
    grid, pilots = replace(grid, planes=layout.PLANES[:3]), layout.pilots()
    presence = grid.presence.ravel()[pilots.index % BLOCKS]
    fits = np.cos(pilots.phases(grid.read(luma))) * presence
    return bool((_signs() @ fits).max() > _HINT_THRESHOLD * np.linalg.norm(fits))


def find(luma: Uint8s, grid: Grid) -> Signature | None:
    if min(grid.pitch) * SIDE < _MIN_SIDE:
        return None
    grid = replace(grid, planes=layout.PLANES[:6])
    kinds = np.digitize(by_block(Survey(luma, grid).texture()).ravel(), _KINDS)
    signature = _weighed(grid, kinds, grid.read(luma))
    return signature if signature.strength >= _SIGNATURE_THRESHOLD else None


def read(luma: Uint8s, signature: Signature, credential: Credential) -> bytes:
    if (sealed := read_envelope(luma, signature)) is None:
        raise damaged()
    return envelope.unseal(sealed, credential)


def read_envelope(luma: Uint8s, signature: Signature) -> bytes | None:
    header = codes.decode_header(signature.header_llrs, signature.form.header_bytes)
    if header is None:
        signature = mended(luma, signature)
        header = codes.decode_header(signature.header_llrs, signature.form.header_bytes)
    if header is None:
        return None
    length = int.from_bytes(header[:2], "big")
    if signature.form.crop_proof:
        return header[2 : 2 + length]
    rows, columns = (min(count, SIDE // CELL) for count in header[2:4])
    cells = np.zeros((SIDE // CELL, SIDE // CELL), np.intp)
    cells[:rows, :columns] = levels.unpack(int.from_bytes(header[4:], "big"), rows, columns)
    for llrs in body_readings(luma, signature, cells):
        if (sealed := codes.decode_body(llrs, length)) is not None:
            return sealed
    return None


def body_readings(luma: Uint8s, signature: Signature, cells: Indices) -> Iterator[Floats]:
    grid = replace(signature.grid, planes=layout.PLANES)
    return mending.readings(luma, grid, layout.body(signature.form, cells), signature.brightening)


def mended(luma: Uint8s, signature: Signature) -> Signature:
    """With the blocks moved and the blur undone as best suits the pilots."""
    pilots = layout.pilots()
    weights = _signs()[FORMS.index(signature.form)] * signature.trust[pilots.index % BLOCKS]
    cures = mending.Cures(luma, signature.grid)
    coefficients, grid = cures.fit(signature.coefficients, pilots, weights, harmonic=1)
    again = _weighed(grid, signature.kinds, coefficients)
    return replace(again, brightening=again.brightening + signature.brightening)


def _weighed(grid: Grid, kinds: Indices, coefficients: Floats) -> Signature:
    pilots, presence = layout.pilots(), grid.presence.ravel()
    block = pilots.index % BLOCKS
    members = (kinds[block, None] == np.arange(len(_KINDS) + 1)) * presence[block, None]  # [pilot, kind]
    # Encoders that round downwards shift the brightness.
    fits = np.cos(pilots.phases(coefficients) - 2 * np.pi * _SHIFTS[:, None] * (pilots.index < BLOCKS))
    sums = (_signs() @ (fits[..., None] * members)).clip(0)  # [shift, form, kind]
    strengths = (2 * sums**2 / ((members**2).sum(axis=0) + 1)).sum(axis=2)
    shift, form = np.unravel_index(strengths.argmax(), strengths.shape)
    brightening = float(_SHIFTS[shift] * layout.PLANES[0].step)
    coefficients[0] -= brightening
    coherence = (sums[shift, form] / (members.sum(axis=0) + 10)).clip(0, 0.8)
    return Signature(
        grid,
        kinds,
        coefficients,
        FORMS[form],
        float(strengths[shift, form]),
        brightening,
        coherence[kinds] * presence,
    )


@cache
def _signs() -> Floats:
    """[form, pilot]"""
    return 1 - 2 * layout.pilot_bits().astype(np.float32)
