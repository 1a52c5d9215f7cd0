"""`neural` before training, on hard covers, and under a painted rectangle (docs/neural.md).

python benchmarks/neural.py PHOTOS
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

import higan
from higan.lab.export import export
from higan.lab.networks import Keyed
from higan.lab.photos import standard_photo
from higan.pictures import find_pictures
from higan.pictures.metrics import psnr

KEY, SIDE, PAINTED_SHARE = bytes(32), 256, 0.05
random = np.random.default_rng(0)


def page_of_text():
    page = Image.new("RGB", (SIDE, SIDE), "white")
    ImageDraw.Draw(page).multiline_text(
        (2, 0), "The quick brown fox jumps over the lazy dog again\n" * 20, "black"
    )
    return np.asarray(page)


def painted(stego):
    """A rectangle of any shape that fits, anywhere, in any colour."""
    area = PAINTED_SHARE * SIDE**2
    width = round(np.exp(random.uniform(np.log(area / SIDE), np.log(SIDE))))
    height = min(int(np.ceil(area / width)), SIDE)
    left, top = random.integers(SIDE - width + 1), random.integers(SIDE - height + 1)
    stego = stego.copy()
    stego[top : top + height, left : left + width] = random.integers(256, size=3)
    return stego


def row(label, pairs, edit=None, model=None):
    metrics = []
    for cover, secret in pairs:
        hidden = higan.hide(cover, secret, key=KEY, method="neural", model=model)
        found = higan.reveal(edit(np.asarray(hidden.image)) if edit else hidden.image, key=KEY, model=model)
        metrics.append([hidden.psnr, psnr(secret, np.asarray(found.image)), found.altered])
    (stego, revealed, altered), worst = np.mean(metrics, axis=0), np.min(metrics, axis=0)[1]
    print(f"| {label} | {stego:.1f} | {revealed:.1f} | {worst:.1f} | {altered:.0%} |", flush=True)


def main():
    photos = [standard_photo(path) for path in find_pictures([Path(sys.argv[1])])]
    pairs = list(zip(photos[::2], photos[1::2], strict=False))
    print("| Cover | Stego dB | Secret dB | Worst secret dB | Reported as altered |\n" + "| --- " * 5 + "|")
    row("Photos", pairs)
    with TemporaryDirectory() as untrained:
        export(Keyed(), Path(untrained), {"stages": []})
        row("Photos, with untrained networks", pairs, model=untrained)
    row("Photos, 5% painted over", pairs, painted)
    hard_covers = {
        "Flat white": np.full((SIDE, SIDE, 3), 255, np.uint8),
        "Flat black": np.zeros((SIDE, SIDE, 3), np.uint8),
        "Noise": random.integers(256, size=(SIDE, SIDE, 3), dtype=np.uint8),
        "Text": page_of_text(),
    }
    for label, cover in hard_covers.items():
        row(label, [(cover, secret) for _, secret in pairs])


if __name__ == "__main__":
    main()
