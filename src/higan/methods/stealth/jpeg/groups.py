"""A short message in a large cover: code the sums of groups of coefficients, and change each one's cheapest.

That is as fast as leaving most of the cover alone, and still finds its best places.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from higan.work.arrays import Floats, Indices, Uint8s

MAX_SIZE = 255
_MIN_GROUPS = 1 << 18  # fewer would save no time
_GROUPS_A_BIT = (16, 128)  # below, changes compete for a group; above, the code would skip some


def size_for(count: int, byte_count: int, quiet_bytes: int) -> int:
    """The more room a message has under the quiet limit, the more it can spend on speed."""
    most, least = (count / max(_MIN_GROUPS, 8 * byte_count * groups) for groups in _GROUPS_A_BIT)
    return int(np.clip(max(min(quiet_bytes / byte_count, most), np.ceil(least)), 1, MAX_SIZE))


def sums(values: Uint8s, size: int) -> Uint8s:
    """Each group's two low bits, in the middle of the range so that both steps are open."""
    total = np.zeros(len(values) // size, np.uint8)
    for members in _members(values, size):
        total += members
    return total & np.uint8(3) | np.uint8(128)


def cheapest(costs: Floats, size: int) -> Indices | slice:
    """The index of each group's cheapest member. Costs are positive."""
    if size == 1:
        return np.s_[:]
    count = len(costs) // size
    # Positive floats sort as their bits do, and a member's number rides in the lowest.
    least = np.full(count, 2**32 - 1, np.uint32)
    for number, members in enumerate(_members(costs.view(np.uint32), size)):
        np.minimum(least, members >> 8 << 8 | number, out=least)
    numbers = (least & 255).astype(np.intp)
    return numbers * count + (np.arange(count) + numbers * _stagger(count)) % count


def _members(values: NDArray[Any], size: int) -> Iterator[NDArray[Any]]:
    count = len(values) // size
    for number in range(size):
        yield np.roll(values[number * count : (number + 1) * count], -number * _stagger(count))


def _stagger(count: int) -> int:
    return count * 382 // 1000  # the golden section, which puts members in different parts of the picture
