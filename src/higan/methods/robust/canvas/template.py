"""Faint waves across the canvas, whose frequencies give its scale and whose phases give its place."""

from functools import cache

import numpy as np

from higan.envelope.keys import PUBLIC
from higan.methods.robust.canvas import layout
from higan.work.arrays import Floats

# In cycles a canvas. Each pair gives four waves, so that the set is the same however the picture lies.
_PAIRS = np.array([
    (13, 83), (43, 79), (27, 91), (59, 80), (43, 95), (22, 106), (59, 96), (39, 111),
    (77, 94), (57, 113), (33, 127), (77, 112), (53, 130), (26, 143), (75, 130), (47, 148),
    (98, 128), (71, 150), (39, 167), (96, 149), (64, 171), (122, 143), (91, 171), (55, 192),
])  # fmt: skip
WAVES = np.concatenate([_PAIRS, _PAIRS[:, ::-1], _PAIRS * [1, -1], _PAIRS[:, ::-1] * [1, -1]])  # down, across


@cache
def phasors() -> np.ndarray:
    """Each wave's phase at the canvas's top left corner."""
    return np.exp(2j * np.pi * PUBLIC.stream("robust/2/template", len(WAVES)) / 256).astype(np.complex64)


def waves_along(frequencies: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """[frequency, position], with positions in canvases."""
    return np.exp(2j * np.pi * np.outer(frequencies, positions)).astype(np.complex64)


@cache
def coefficients() -> Floats:
    """Of the template at a deviation of one level."""
    side = 8 * layout.SIDE
    down, across = (waves_along(each, (np.arange(side) + 0.5) / side) for each in WAVES.T)
    luma = ((down.T * phasors()) @ across).real * np.sqrt(2 / len(WAVES))
    return layout.whole_grid((side, side)).read(luma)
