"""Where a screenshot may show a picture, by the straight edges around it."""

import numpy as np
from PIL import Image

from higan.methods.robust.basis import Span
from higan.methods.robust.tiled.grids import SHORTEST_SCALED_SIDE
from higan.work.arrays import Floats, Indices, Uint8s

_LONGEST_SIDE = 3000  # a larger screenshot is halved
_RUN = 16  # pixels along an edge that are judged together
_WINDOW = 36  # runs along which an edge is judged
_DEPTH = 64  # pixels to each side of an edge
_LINES = 56  # the likeliest, each way
_RECTANGLES = 16
_BORDER = 0.7  # how much the screenshot's own border counts as an edge
_MIN_SIDE_EDGE, _MIN_MEAN_EDGE = 0.15, 0.6  # the shares of a rectangle's sides that must show


def likely_rectangles(luma: Uint8s) -> list[tuple[Span, Span]]:
    """Spans across and down, the likeliest first. An ordinary photo has few or none."""
    factor = -(-max(luma.shape) // _LONGEST_SIDE)
    small = np.asarray(Image.fromarray(luma).reduce(factor))
    if min(small.shape) < 6 * _RUN:
        return []
    ys, horizontal, flat = _lines(small)
    xs, vertical, _ = _lines(np.ascontiguousarray(small.T))
    top, bottom = (ends[:, None] for ends in np.triu_indices(len(ys), 1))
    left, right = np.triu_indices(len(xs), 1)
    x0, x1, y0, y1 = (np.rint(at / _RUN).astype(np.intp) for at in (xs[left], xs[right], ys[top], ys[bottom]))
    across, down = (x1 - x0).clip(1), (y1 - y0).clip(1)
    sides = [(horizontal[line, x1] - horizontal[line, x0]) / across for line in (top, bottom)]
    sides += [(vertical[line, y1] - vertical[line, y0]) / down for line in (left, right)]
    width, height = np.broadcast_arrays(xs[right] - xs[left], ys[bottom] - ys[top])
    # Bars and bubbles make rectangles too, but theirs are mostly of one colour.
    inside = flat[ys[bottom], x1] - flat[ys[bottom], x0] - flat[ys[top], x1] + flat[ys[top], x0]
    scores = np.mean(sides, axis=0) - inside / (across * height) + 0.2 * np.sqrt(width * height / small.size)
    long, short = np.maximum(width, height), np.minimum(width, height)
    possible = (long * factor >= SHORTEST_SCALED_SIDE) & (4 * short > long) & (width * height < small.size)
    possible &= (np.min(sides, axis=0) >= _MIN_SIDE_EDGE) & (np.mean(sides, axis=0) >= _MIN_MEAN_EDGE)
    rows, columns = (each[np.argsort(-scores[possible])[:_RECTANGLES]] for each in np.nonzero(possible))
    xs, ys = np.minimum(xs * factor, luma.shape[1]), np.minimum(ys * factor, luma.shape[0])
    return [
        ((int(xs[left[x]]), int(xs[right[x]])), (int(ys[top[y, 0]]), int(ys[bottom[y, 0]])))
        for y, x in zip(rows, columns, strict=True)
    ]


def _lines(luma: Uint8s) -> tuple[Indices, Floats, Floats]:
    """The rows that edges lie above, running totals [line, run] of each, and an integral of flatness."""
    steps = np.maximum(luma[1:], luma[:-1]) - np.minimum(luma[1:], luma[:-1])
    steps = np.asarray(Image.fromarray(steps).convert("F").reduce((_RUN, 1)))
    steps = np.pad(steps, [(1, 1), (0, 0)], "reflect")  # [y, run]: between rows y − 1 and y
    near = np.pad(steps, [(2, 2), (0, 0)], "edge")
    edges = (steps > 0.4 + 2.5 * np.minimum(near[:-4], near[4:])) & (
        steps >= np.maximum(near[1:-3], near[3:-1])
    )
    flat = (steps < 0.05).cumsum(axis=0, dtype=np.float32)
    # Bars and lines of text have edges too, but plain colour soon follows on both sides of theirs.
    reach = np.pad(flat, [(_DEPTH, _DEPTH), (0, 0)], "edge")
    uneven = 1 - np.minimum(reach[2 * _DEPTH :] - flat, flat - reach[: -2 * _DEPTH]) / _DEPTH
    running = ((edges[:, 1:] & edges[:, :-1]) * (0.1 + uneven[:, 1:] ** 3)).cumsum(axis=1)
    window = min(_WINDOW, running.shape[1] - 1)
    votes = (running[:, window:] - running[:, :-window]).max(axis=1) + running[:, -1] / 100
    votes[:3] = votes[-3:] = 0
    peaks = np.flatnonzero((votes > np.roll(votes, 1)) & (votes >= np.roll(votes, -1)) & (votes > 1.5))
    lines = np.sort(peaks[np.argsort(-votes[peaks])[:_LINES]])
    shown = (edges[lines - 1] | edges[lines] | edges[lines + 1]).astype(np.float32)  # an edge may be soft
    totals = np.pad(np.pad(shown, [(1, 1), (0, 0)], constant_values=_BORDER).cumsum(axis=1), [(0, 0), (1, 0)])
    return np.array([0, *lines, len(luma)]), totals, np.pad(flat.cumsum(axis=1), [(0, 0), (1, 0)])
