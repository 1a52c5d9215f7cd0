"""One way up for a JPEG's coefficients, whatever lossless turn or mirror the file has been through."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from higan.work.arrays import Indices

_ODD = np.array([1, -1] * 4, np.int8)  # a mirror negates the odd frequencies


class Turn(NamedTuple):
    """Each is 1 or −1. The mirrors follow the transposition."""

    straight: int
    down: int
    across: int

    def view(self, modes: NDArray[Any]) -> NDArray[Any]:
        """Of modes[v, u, rows, columns]. Coefficients also need `signs`."""
        modes = modes if self.straight > 0 else modes.transpose(1, 0, 3, 2)
        return modes[..., :: self.down, :: self.across]

    @property
    def inverse(self) -> "Turn":
        return self if self.straight > 0 else Turn(-1, self.across, self.down)

    @property
    def signs(self) -> NDArray[np.int8]:
        return np.outer(np.maximum(_ODD, self.down), np.maximum(_ODD, self.across))[..., None, None]


def upright_turns(modes: NDArray[Any]) -> list[Turn]:
    """The turns after which the landmarks come first in dictionary order: one, unless they are symmetric."""
    turns = [Turn(*choices) for choices in product((1, -1), repeat=3)]
    planes = [turn.view(modes)[0, 0] for turn in turns]
    ranks = [(len(plane), plane.flat[landmarks(*plane.shape)].tolist()) for plane in planes]
    return [turn for turn, rank in zip(turns, ranks, strict=True) if rank == min(ranks)]


def unmirrored(modes: NDArray[Any], whole: tuple[int, int]) -> Iterator[NDArray[Any]]:
    """Copies in which only the first `whole` rows or columns are mirrored, or both.

    Where a side is not a whole number of coding units, that is how `jpegtran` mirrors and turns it.
    """
    choices = [
        (1, -1) if 0 < part < side else (1,) for part, side in zip(whole, modes.shape[2:], strict=True)
    ]
    for down, across in list(product(*choices))[1:]:
        copy = modes.copy("K")
        for turn, part in (
            (Turn(1, down, 1), copy[:, :, : whole[0]]),
            (Turn(1, 1, across), copy[..., : whole[1]]),
        ):
            part[:] = turn.view(part) * turn.signs
        yield copy


def landmarks(rows: int, columns: int) -> Indices:
    """The blocks whose DC never changes: a lattice that is the same from every corner."""
    down, across = (
        np.flatnonzero(np.minimum(np.arange(side), np.arange(side)[::-1]) % 4 == 0)
        for side in (rows, columns)
    )
    return (down[:, None] * columns + across).ravel()
