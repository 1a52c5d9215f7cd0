"""Choosing how firmly to write on a cover, by rehearsing on it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from higan.methods.robust.canvas import layout
from higan.methods.robust.canvas.layout import BLOCKS
from higan.methods.robust.canvas.plans import Plan, Planner
from higan.methods.robust.canvas.rehearsal import (
    DRAFT_SIDE,
    FADING,
    RESIZING,
    Yields,
    rehearse,
    rehearse_full,
)
from higan.methods.robust.luma import size_of
from higan.methods.robust.modulation import modulate
from higan.pictures.metrics import psnr
from higan.work.arrays import Uint8s

_HEADER_MARGIN = 1.7

# The crop-proof form: its compensation in smooth parts and its caution, gentlest first.
_FORCES = (0.4, 0), (0.48, 0), (0.57, 0), (0.7, 0), (0.85, 0), (0.85, 0.3), (0.85, 0.6)
_CROP_PROOF_MARGIN = 2.2  # in the harshest chains, which leaves enough for half the picture in a mild one
_MIN_DB = 36  # past which more force shows too much

# The full form.
_CAUTIONS = (0, 0.6, 1.2)
_GOOD_YIELD, _CLEAR_GAIN = 0.66, 0.04  # headroom shows, so more of it has to earn its place
_BOLDER = (1, 0.8, 0.6)  # reticences for a smooth cover
_SHYER = (8, 5, 3.5, 2.5, 2, 1.6, 1.3)  # and for a secret that does not fill the cover
_ENOUGH_BLOCKS = 1400  # that carry, for the pilots to be heard well
_SPARE = 1.35  # a shorter secret takes more room than it needs, and is sturdier for it


class Choice(NamedTuple):
    plan: Plan
    caution: float
    yields: Yields


class Writer:
    def __init__(self, pixels: Uint8s) -> None:
        small = Image.fromarray(pixels)
        small.thumbnail((DRAFT_SIDE, DRAFT_SIDE), Image.Resampling.HAMMING, reducing_gap=None)
        self._pixels, self._small = pixels, np.asarray(small)
        self._planner = Planner(self._small, layout.blocks_within(size_of(pixels)))

    @property
    def crop_proof_room(self) -> int:
        """The bytes of envelope that survive a crop."""
        return max(self._planner.crop_proof_forms, default=0)

    @property
    def room(self) -> int:
        """The bytes of envelope in either form."""
        return max(
            self.crop_proof_room, self._fullest.yields.room(self._fullest.plan) if self._fullest else 0
        )

    def write(self, envelope: bytes) -> tuple[Uint8s, bool]:
        """The stego, and whether its rehearsals went well. The envelope must fit in `room`."""
        choose = self._crop_proof if len(envelope) <= self.crop_proof_room else self._full
        plan, caution, yields = choose(len(envelope))
        sturdy = yields.header_margin(plan) >= 0.9 * _HEADER_MARGIN
        return self._written(self._pixels, plan, caution, envelope), sturdy

    def _crop_proof(self, length: int) -> Choice:
        form = next(form for room, form in self._planner.crop_proof_forms.items() if room >= length)
        tried: dict[float, Choice] = {}
        for compensation, caution in _FORCES:
            plan = self._planner.crop_proof(form, compensation)
            draft = self._written(self._small, plan, caution)
            if tried and psnr(self._small, draft) < _MIN_DB:
                break
            both = [rehearse(draft, plan, chain) for chain in (RESIZING, FADING)]
            score = sum(min(each.header_margin(plan) / _CROP_PROOF_MARGIN, 1) for each in both)
            # Of equally poor ones the later stays, since it does better in milder chains.
            tried[round(score, 1)] = Choice(plan, caution, min(both, key=lambda each: each.header))
            if score == len(both):
                break
        return tried[max(tried)]

    def _full(self, length: int) -> Choice:
        assert self._fullest
        _, caution, yields = self._fullest
        for cells in map(self._planner.levels, _SHYER):
            if np.mean(cells > 0) * BLOCKS < _ENOUGH_BLOCKS:
                continue
            plan = self._planner.full(cells, yields.header / _HEADER_MARGIN / _SPARE)
            if plan and yields.room(plan) >= _SPARE * length:
                choice = self._rehearsed(plan, caution)  # the busiest cells alias most
                if choice.yields.room(plan) >= length and choice.yields.header_margin(plan) >= _HEADER_MARGIN:
                    return choice
        return self._fullest

    @cached_property
    def _fullest(self) -> Choice | None:
        for cells in map(self._planner.levels, _BOLDER):
            if np.mean(cells > 0) * BLOCKS >= _ENOUGH_BLOCKS:
                break
        if not (plan := self._planner.full(cells, header_rate=0.4)):
            return None
        best = self._rehearsed(plan, _CAUTIONS[0])
        for caution in _CAUTIONS[1:]:
            if best.yields.body > _GOOD_YIELD:
                break
            another = self._rehearsed(plan, caution)
            if another.yields.body < best.yields.body + _CLEAR_GAIN:
                break
            best = another
        plan = self._planner.full(cells, best.yields.header / _HEADER_MARGIN)
        return best._replace(plan=plan) if plan else None

    def _rehearsed(self, plan: Plan, caution: float) -> Choice:
        return Choice(plan, caution, rehearse_full(self._written(self._small, plan, caution), plan))

    def _written(self, pixels: Uint8s, plan: Plan, caution: float, envelope: bytes = b"") -> Uint8s:
        grid = layout.whole_grid(size_of(pixels))
        return modulate(pixels, grid, plan.parts(envelope), caution, self._planner.template)
