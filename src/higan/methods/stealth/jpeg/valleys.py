"""A cover that was a coarser JPEG before has gaps in its histograms, and blind steps would fill them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.work.arrays import Floats

_REACH = 127  # magnitudes beyond this are too rare to count
_CAUTION = 1.3  # a valley is deeper than the counts after it show
_FEW = 30  # counts too small to show a gap


def valley_weights(modes: NDArray[Any]) -> Floats | None:
    """[cost or polarity, mode, value + reach]: what keeps each mode's histogram as it is. None without gaps.

    A step into a valley has its odds cut by the ratio of the two counts, so the flows cancel (Metropolis).
    """
    sizes = np.minimum(np.abs(modes.reshape(64, -1)), _REACH + 1)
    counts = np.stack([np.bincount(row, minlength=_REACH + 2)[:-1] for row in sizes])
    counts[0] = 0  # DC has no reason to fall off
    # A photo's counts fall with the magnitude. A valley is what lies under a later count, beyond chance.
    later = np.maximum.accumulate(counts[:, ::-1], axis=1)[:, ::-1]
    depths = np.log(np.maximum((later - 3 * np.sqrt(later)) / (counts + 0.25), 1))
    depths[:, 0] = 0
    if depths.max() < 0.5:
        return None
    depths = np.pad(np.hstack([depths[:, :0:-1], depths]), ((0, 0), (1, 1)))
    down, up = (_CAUTION * np.maximum(side - depths[:, 1:-1], 0) for side in (depths[:, :-2], depths[:, 2:]))
    costs = (down + up) / 2
    # Where gaps cannot be seen, assume the worst of that mode, or for DC of its two neighbours.
    worst = costs.max(1, keepdims=True)
    worst[0] = worst[[1, 8]].mean()
    unseen = np.hstack([later[:, :0:-1], later]) < _FEW
    return np.stack([np.where(unseen, worst, costs), (down - up) / 2]).astype(np.float32)


def looked_up(weights: Floats, modes: NDArray[Any]) -> Floats:
    """[2, *modes.shape]."""
    places = np.clip(modes, -_REACH, _REACH) + (np.arange(64) * (2 * _REACH + 1) + _REACH).reshape(8, 8, 1, 1)
    return weights.reshape(2, -1).take(places, axis=1)
