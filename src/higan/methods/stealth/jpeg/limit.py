"""The quiet limit: what a cover carries when every step has the odds that the cost network gives it.

benchmarks/covert_jpeg.py checks these constants (docs/security.md).
"""

from dataclasses import replace

import numpy as np

from higan.coding import syndrome
from higan.methods.stealth.jpeg.costs import CostRule, levels
from higan.methods.stealth.jpeg.valleys import valley_weights
from higan.models import Graph
from higan.pictures.jpeg import Component
from higan.work.arrays import Floats, Indices

_SHARE = 0.69  # of an ideal code's bits: a real code reaches 0.9, and the rest is calibration
_MAX_RATE = 0.3  # bits a coefficient, which only noise reaches
# A detector gains from every pixel (Ker 2007). So λ is lower for small covers, and the limit of large
# ones grows as the square root.
_SMALL_PIXELS, _LARGE_PIXELS = 1e6, 12e6
_DRAWN, _PHOTO = 0.36, 0.44  # `_evenness` at which the limit is nil, and whole
_TRACE_LOSS = 0.05  # about as much as the polarities can make good

_WINDOWS, _WINDOW_SIDE, _HALO = 16, 10, 2  # a large cover is judged by 16 × 16 windows of blocks


def survey(luma: Component, graph: Graph) -> tuple[int, CostRule]:
    """The bytes that the cover hides quietly, and the rule for its costs."""
    (rows, kept_rows), (columns, kept_columns) = map(_windows, luma.modes.shape[2:])
    sample, kept = luma.modes[..., rows[:, None], columns], (..., kept_rows[:, None], kept_columns)
    steps = np.maximum(luma.table, 1).astype(np.float32)  # decoders let a step of 0 pass
    rule = CostRule(graph, steps, valley_weights(sample))
    step_costs, polarities = rule(sample)[kept].reshape(2, 64, -1)
    block_levels, pixels = levels(sample[kept], steps), luma.raster.size

    step_costs *= (pixels / (pixels + _SMALL_PIXELS)) ** (1 / 6)
    rate = min(_SHARE * syndrome.entropy(step_costs, polarities), _MAX_RATE)
    rate /= np.sqrt(1 + pixels / _LARGE_PIXELS)

    chances, squares = 2 / (2 + np.exp(np.minimum(step_costs, 30))), steps**2
    usage = chances.sum(0) / chances.sum()  # each block's share of the changes
    rate *= np.interp(usage @ _evenness(block_levels), (_DRAWN, _PHOTO), (0, 1))
    if trace := _trace(block_levels, usage, squares):
        added_variance = usage @ (squares @ chances) / 64
        rate *= min(_TRACE_LOSS / (2 * np.pi**2 * trace * added_variance), 1)
    return int(rate * pixels / 8), replace(rule, trace=trace)


def _evenness(levels: Floats) -> Floats:
    """A block's lower gradients over its mean one: about 0.55 in photos, and under 0.35 in text and drawings.

    Those are edges on flat colour, which an analyst can redraw exactly.
    """
    slopes = np.stack(
        [np.abs(np.diff(levels.reshape(8, 8, -1), axis=axis)).reshape(56, -1) for axis in (0, 1)]
    )
    return np.partition(slopes, 20, axis=1)[:, 20].sum(0) / (slopes.mean(1).sum(0) + 1e-3)


def _trace(levels: Floats, usage: Floats, squares: Floats) -> float:
    """The finest tables decode to nearly whole levels, which changes blur (Butora and Fridrich 2020)."""
    most = float(np.exp(-2 * np.pi**2 * squares.mean() / 12))
    return float(np.clip(np.cos(2 * np.pi * levels).mean(0) @ usage, 0, most)) if most > 0.01 else 0


def _windows(side: int) -> tuple[Indices, Indices]:
    """The blocks to take along one side, and those among them that no seam disturbs."""
    if side <= _WINDOWS * _WINDOW_SIDE:
        return np.arange(side), np.arange(side)
    starts = (2 * np.arange(_WINDOWS)[:, None] + 1) * side // (2 * _WINDOWS) - _WINDOW_SIDE // 2
    taken = starts + np.arange(_WINDOW_SIDE)
    return taken.ravel(), np.arange(taken.size).reshape(taken.shape)[:, _HALO:-_HALO].ravel()
