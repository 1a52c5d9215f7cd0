"""Which coefficients carry, and how firmly."""

from dataclasses import dataclass
from typing import NamedTuple

from higan.pictures.channel import Channel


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
    # The fields above are part of the format. Those below are the writer's choice.
    compensation: float  # the part of the way to the lattice point that a coefficient moves (Costa's alpha)
    code_rate: float
    trial: tuple[Channel, ...]  # the writer tries its work on this chain, which is harsher than the promise
    survives: str


def _planes(*rows: str) -> tuple[Plane, ...]:
    """From a table of steps by frequency, in which a star signatures two bits."""
    return tuple(
        Plane(down, across, int(cell.rstrip("*")), 1 + cell.count("*"))
        for down, row in enumerate(rows)
        for across, cell in enumerate(row.split())
    )


SCALABLE = Profile(
    "scalable",
    lapped=True,
    planes=_planes(
        "20 21 21 22 25",
        "21 21 21 23 26",
        "21 21 23 25",
        "22 23 25",
        "25 26",
    ),
    compensation=0.87,
    code_rate=0.66,
    trial=(Channel(quality=65, long_side=1080),),
    survives="recompression and resizing",
)

# Steps about 2.5 times those of JPEG's table at quality 50.
STURDY = Profile(
    "sturdy",
    lapped=False,
    planes=_planes(
        "42 28 26",
        "30 30 35",
        "35 33",
    ),
    compensation=1,
    code_rate=0.78,
    trial=(Channel(quality=95), Channel(quality=47)),
    survives="JPEG down to quality 50, but not resizing",
)

# Steps about 2.5 times those of JPEG's table at quality 75, and twice that again for two bits.
DENSE = Profile(
    "dense",
    lapped=False,
    planes=_planes(
        "24  29* 26* 19 28",
        "29* 29* 33* 23",
        "33* 33* 19  28",
        "18  21  26",
        "21  26",
        "28",
    ),
    compensation=1,
    code_rate=0.76,
    trial=(Channel(quality=95), Channel(quality=73)),
    survives="JPEG down to quality 75, but not resizing",
)
