"""Every network that `higan train --network` knows. A new one is a file here and a line in `NETWORKS`."""

import importlib
import sys
from pathlib import Path
from typing import Any

from higan.errors import UsageError
from higan.lab.networks.baluja import Baluja as Baluja
from higan.lab.networks.base import Detector as Detector
from higan.lab.networks.base import Hider as Hider
from higan.lab.networks.base import Network as Network
from higan.lab.networks.colournet import ColourNet as ColourNet
from higan.lab.networks.costnet import CostNet as CostNet
from higan.lab.networks.dctr import Dctr as Dctr
from higan.lab.networks.duan import Duan as Duan
from higan.lab.networks.higan import Higan as Higan
from higan.lab.networks.hinet import HiNet as HiNet
from higan.lab.networks.jpeg_costnet import JpegCostNet as JpegCostNet
from higan.lab.networks.jpeg_xunet import JpegXuNet as JpegXuNet
from higan.lab.networks.keyed import Keyed as Keyed
from higan.lab.networks.srnet import SRNet as SRNet
from higan.lab.networks.xunet import XuNet as XuNet

NETWORKS: dict[str, type[Network]] = {
    "keyed": Keyed,
    "higan": Higan,
    "baluja": Baluja,
    "duan": Duan,
    "hinet": HiNet,
    "xunet": XuNet,
    "srnet": SRNet,
    "colournet": ColourNet,
    "dctr": Dctr,
    "costnet": CostNet,
    "jpeg-costnet": JpegCostNet,
    "jpeg-xunet": JpegXuNet,
}


def network_class(name: str) -> type[Network]:
    """The class for a name in `NETWORKS`, or for `module:Class`."""
    if name in NETWORKS:
        return NETWORKS[name]
    module, colon, attribute = name.partition(":")
    if not (module and colon):
        raise UsageError(f"unknown network {name!r}: choose from {', '.join(NETWORKS)}, or give module:Class")
    sys.path.append(str(Path.cwd()))  # an installed command, unlike `python -m`, does not look there
    try:
        found = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise UsageError(f"cannot load {name}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Network)):
        raise UsageError(f"{name} must subclass higan.lab.networks.Hider or Detector")
    return found


def build(name: str, options: dict[str, Any]) -> Network:
    try:
        return network_class(name)(**options)
    except TypeError as error:
        raise UsageError(f"cannot build {name}: {error}") from error
