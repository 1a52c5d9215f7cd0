"""What the shipped paper model owes to its modulator and to its residual blocks (docs/paper.md).

python benchmarks/blocks.py PHOTOS
"""

import sys
from pathlib import Path

import numpy as np
import torch

from higan.lab.export import exported_weights
from higan.lab.networks import Higan
from higan.lab.networks.base import from_pixels
from higan.lab.objectives.losses import psnr
from higan.lab.photos import standard_photo
from higan.models import load_model
from higan.pictures import find_pictures


@torch.no_grad()
def row(label, network, photos):
    decibels = []
    for cover, secret in zip(photos[::2], photos[1::2], strict=False):
        stego, revealed = network.eval()(cover, secret)
        decibels.append([psnr(cover, stego), psnr(secret, (revealed * 255).round() / 255)])
    print("| {} | {:.2f} | {:.2f} |".format(label, *np.mean(decibels, axis=0)), flush=True)


photos = [
    from_pixels(torch.tensor(standard_photo(path))[None]) for path in find_pictures([Path(sys.argv[1])])
]
print("| Weights | Stego dB | Secret dB |\n| --- | --- | --- |")
row("The modulator, untrained", Higan(blocks=0, decoder_width=16, modulator=True), photos)
shipped = Higan()
shipped.load_state_dict(exported_weights(load_model("paper", "plain")), strict=False)
row("As shipped", shipped, photos)
shipped.encoder.blocks = torch.nn.Sequential()
row("As shipped, with all nine blocks cut out", shipped, photos)
