"""Which coefficients carry, and how firmly."""

from dataclasses import dataclass

from higan.methods.robust.grid import Plane, planes_of
from higan.pictures.channel import Channel


@dataclass(frozen=True)
class Profile:
    name: str
    planes: tuple[Plane, ...]  # the first is the blocks' brightness, and carries the header
    # The fields above are part of the format. Those below are the writer's choice.
    code_rate: float = 0
    trial: tuple[Channel, ...] = ()  # a chain that is a little harsher than the promise
    survives: str = ""


# Its blocks stretch with the picture. It is only read: larger covers now get a canvas.
SCALABLE = Profile(
    "scalable",
    planes=planes_of(
        "20 21 21 22 25",
        "21 21 21 23 26",
        "21 21 23 25",
        "22 23 25",
        "25 26",
    ),
)

# Steps about 2.5 times those of JPEG's table at quality 50.
STURDY = Profile(
    "sturdy",
    planes=planes_of(
        "42 28 26",
        "30 30 35",
        "35 33",
    ),
    code_rate=0.78,
    trial=(Channel(quality=95), Channel(quality=47)),
    survives="JPEG down to quality 50, but not resizing or cropping",
)

# Steps about 2.5 times those of JPEG's table at quality 75, and twice that again for two bits.
DENSE = Profile(
    "dense",
    planes=planes_of(
        "24  29* 26* 19 28",
        "29* 29* 33* 23",
        "33* 33* 19  28",
        "18  21  26",
        "21  26",
        "28",
    ),
    code_rate=0.76,
    trial=(Channel(quality=95), Channel(quality=73)),
    survives="JPEG down to quality 75, but not resizing or cropping",
)
