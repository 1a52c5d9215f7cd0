"""How firmly each part of a cover is written, in the crop-proof form and in the full one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from higan.methods.robust.canvas import codes, layout, levels, template
from higan.methods.robust.canvas.layout import BLOCKS, FORMS, SIDE, Form
from higan.methods.robust.canvas.texture import CELL, Survey, by_block
from higan.methods.robust.failures import CHECK_BYTES
from higan.methods.robust.lattice import Sites
from higan.methods.robust.luma import luma_of, size_of
from higan.methods.robust.modulation import Part
from higan.work.arrays import Floats, Indices, Uint8s

# A cell takes the highest level whose texture and contrast it has.
_TEXTURES = np.array([1.15, 1.75, 2.7, 4.5, 7.5])
_CONTRASTS = np.array([2.6, 3.0, 3.4, 4.5, 7])
_COMPENSATION, _DOUBLE_COMPENSATION = 0.85, 0.93
_SMOOTH, _BUSY = 1.0, 4.0  # textures
_BUSY_COMPENSATION = 0.66  # in the crop-proof form
_TEMPLATE_STRENGTHS = (1, 3, 8, 24), (0.3, 0.55, 1.1, 1.7)  # its deviation in levels, against the texture
_CROP_PROOF_RATE = 0.19  # header bits for each site in the uncropped picture


@dataclass(frozen=True, eq=False)
class Plan:
    form: Form
    compensations: Floats  # of the pilots and the header, by block; 0 where they are not written
    levels: Indices | None = None  # by cell, in the full form
    packed_levels: bytes = b""

    @cached_property
    def body(self) -> Sites:
        assert self.levels is not None
        return layout.body(self.form, self.levels)

    def parts(self, envelope: bytes) -> list[Part]:
        """The pilots, the header, and any body."""
        header = len(envelope).to_bytes(2, "big") + (envelope if self.form.crop_proof else self.packed_levels)
        header = header.ljust(self.form.header_bytes - CHECK_BYTES, b"\0")
        public = (
            (layout.pilots(), layout.pilot_bits()[FORMS.index(self.form)]),
            (layout.header(self.form), codes.encode_header(header, self.form.header_sites)),
        )
        by_block = self.compensations.astype(np.float32).ravel()
        parts = [Part(sites, bits, by_block[sites.index % BLOCKS]) for sites, bits in public]
        if not self.form.crop_proof:
            compensation = np.where(self.body.double, _DOUBLE_COMPENSATION, _COMPENSATION).astype(np.float32)
            parts.append(Part(self.body, codes.encode_body(envelope, self.body.bit_count), compensation))
        return parts


class Planner:
    def __init__(self, pixels: Uint8s, blocks: tuple[int, int]) -> None:
        """`blocks` are the rows and columns that may be written."""
        rows, columns = blocks
        self._cells = rows // CELL, columns // CELL
        self._within = np.outer(np.arange(SIDE) < rows, np.arange(SIDE) < columns)
        survey = Survey(luma_of(pixels), layout.whole_grid(size_of(pixels)))
        self._texture, self._contrast = survey.texture(), survey.contrast()
        self._body_texture = survey.texture_sparing_skin(pixels)

    @cached_property
    def template(self) -> Floats:
        return template.coefficients() * self._by_texture(*_TEMPLATE_STRENGTHS)

    def crop_proof(self, form: Form, smooth_compensation: float) -> Plan:
        compensations = smooth_compensation, max(smooth_compensation, _BUSY_COMPENSATION)
        return Plan(form, self._by_texture((_SMOOTH, _BUSY), compensations))

    @property
    def crop_proof_forms(self) -> dict[int, Form]:
        """By the bytes of envelope that each holds, smallest first."""
        return {
            form.header_bytes - 2 - CHECK_BYTES: form
            for form in FORMS
            if form.crop_proof
            and 8 * form.header_bytes <= _CROP_PROOF_RATE * self._within.mean() * form.header_sites
        }

    def levels(self, reticence: float) -> Indices:
        """For each cell of the canvas, if each level asks for `reticence` times its usual texture."""
        hidden = np.minimum(
            np.digitize(self._body_texture, _TEXTURES * reticence), np.digitize(self._contrast, _CONTRASTS)
        )
        hidden[self._cells[0] :] = hidden[:, self._cells[1] :] = 0
        return hidden

    def full(self, cells: Indices, header_rate: float) -> Plan | None:
        """None if no header holds these levels at so many bits for each written site."""
        number, share = levels.pack(cells[: self._cells[0], : self._cells[1]]), np.mean(cells > 0)
        for form in FORMS:
            size = form.header_bytes - 4 - CHECK_BYTES
            heard = 8 * form.header_bytes <= header_rate * share * form.header_sites
            if not form.crop_proof and number.bit_length() <= 8 * size and heard:
                packed = bytes(self._cells) + number.to_bytes(size, "big")
                return Plan(form, _COMPENSATION * by_block(cells > 0), cells, packed)
        return None

    def _by_texture(self, textures: tuple[float, ...], values: tuple[float, ...]) -> Floats:
        return (np.interp(by_block(self._texture), textures, values) * self._within).astype(np.float32)
