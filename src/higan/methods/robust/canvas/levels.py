"""The cells' levels in few bytes: one big integer, by asymmetric numeral systems (Duda 2013)."""

from collections.abc import Callable
from itertools import product

import numpy as np

from higan.methods.robust.canvas.layout import LEVELS
from higan.work.arrays import Indices

_COUNT = len(LEVELS)


def pack(levels: Indices) -> int:
    given = iter(levels.ravel().tolist())
    shares = []

    def note(counts: list[int]) -> int:
        level: int = next(given)
        shares.append((sum(counts[:level]), counts[level], sum(counts)))
        return level

    _walk(len(levels), levels.shape[1], note)
    number = 0
    for start, count, total in reversed(shares):
        number = number // count * total + start + number % count
    return number


def unpack(number: int, rows: int, columns: int) -> Indices:
    def take(counts: list[int]) -> int:
        nonlocal number
        number, slot = divmod(number, sum(counts))
        level = 0
        while slot >= counts[level]:
            slot -= counts[level]
            level += 1
        number = number * counts[level] + slot
        return level

    return _walk(rows, columns, take)


def _walk(rows: int, columns: int, choose: Callable[[list[int]], int]) -> Indices:
    """Ask for each level in reading order, with the odds that its two neighbours have given so far."""
    odds = {
        (left, up): [1 + 4 * (level == left) + 4 * (level == up) for level in range(_COUNT)]
        for left, up in product(range(_COUNT), repeat=2)
    }
    levels = [[0] * (columns + 1) for _ in range(rows + 1)]
    for row, column in product(range(rows), range(columns)):
        left, up = levels[row + 1][column], levels[row][column + 1]
        counts = odds[min(left, up), max(left, up)]
        level = levels[row + 1][column + 1] = choose(counts)
        counts[level] += 2
    return np.array(levels, np.intp)[1:, 1:]
