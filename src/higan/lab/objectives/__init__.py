"""What one training step does, for each kind of network."""

from higan.lab.objectives.base import Objective
from higan.lab.objectives.costs import CostObjective
from higan.lab.objectives.detection import DetectionObjective
from higan.lab.objectives.hiding import HidingObjective
from higan.lab.objectives.jpeg_costs import JpegCostObjective

OBJECTIVES: dict[str, type[Objective]] = {
    "plain": HidingObjective,
    "keyed": HidingObjective,
    "detector": DetectionObjective,
    "costs": CostObjective,
    "jpeg-costs": JpegCostObjective,
}
