"""Which coefficients carry, and how firmly. `planes` is part of the format; the rest is the writer's choice."""

from dataclasses import dataclass
from typing import NamedTuple


class Plane(NamedTuple):
    """One frequency, in every block."""

    down: int
    across: int
    step: int  # the lattice's period, in units of an orthonormal 8×8 block of 8-bit luma
    bits: int = 1


@dataclass(frozen=True)
class Profile:
    name: str
    lapped: bool  # the blocks stretch with the picture; otherwise they are JPEG's own
    planes: tuple[Plane, ...]  # the first is the blocks' brightness, and carries the header
    pull: float  # the part of the way to the lattice point that a coefficient moves (Costa's alpha)
    code_rate: float
    outlives: str


def _planes(*rows: str) -> tuple[Plane, ...]:
    """From a table of steps by frequency, in which a star marks two bits."""
    return tuple(
        Plane(down, across, int(cell.rstrip("*")), 1 + cell.count("*"))
        for down, row in enumerate(rows)
        for across, cell in enumerate(row.split())
    )


SCALABLE = Profile(
    "scalable",
    lapped=True,
    planes=_planes(
        "18 19 19 19 21",
        "19 19 19 20 22",
        "19 19 20 22",
        "20 20 22",
        "22 22",
    ),
    pull=0.8,
    code_rate=0.66,
    outlives="recompression and resizing",
)

# Steps a little over twice those of JPEG's table at quality 50.
STURDY = Profile(
    "sturdy",
    lapped=False,
    planes=_planes(
        "28 24 22",
        "26 26 30",
        "30 28",
    ),
    pull=0.95,
    code_rate=0.82,
    outlives="JPEG down to quality 50, but not resizing",
)

# Steps a little over twice those of JPEG's table at quality 75, and twice that again for two bits.
DENSE = Profile(
    "dense",
    lapped=False,
    planes=_planes(
        "20  28* 24* 19 28",
        "28* 28* 32* 23 30",
        "32* 32* 19  28",
        "32* 21  26  35",
        "21  26",
        "28",
    ),
    pull=0.97,
    code_rate=0.85,
    outlives="JPEG down to quality 70, but not resizing",
)
