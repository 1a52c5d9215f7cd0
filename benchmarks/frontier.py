"""Plot stego against secret PSNR, by the standard measurement (docs/benchmarks.md).

python benchmarks/frontier.py PHOTOS CHART.png [--model paper]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from higan.envelope import payload
from higan.lab.embedders import Embedder
from higan.lab.evaluation import Settings, evaluate
from higan.lab.photos import standard_photo
from higan.lab.report import PUBLISHED
from higan.pictures import Picture, find_pictures
from higan.pictures.metrics import psnr

STEALTH_RATES = (0.45, 1, 2, 3.5)
LSB_RATES = (0.45, 2, 3, 6)  # bits a pixel; 6 fills the two lowest planes


def measured(photos, name, rate=None):
    means = evaluate(photos, [Embedder(name, rate)], [], Settings())[0].means()
    return means["stego_psnr"], means["secret_psnr"]


def compress_then_lsb(cover, secret, rate):
    """The same AV1 coding as `stealth`, written over the lowest bits."""
    data = payload.SecretPicture(Picture(secret)).pack(int(rate * cover[..., 0].size / 8))
    stego, bits = cover.flatten(), np.unpackbits(np.frombuffer(data, np.uint8))
    for plane, start in enumerate(range(0, len(bits), stego.size)):
        part = bits[start : start + stego.size]
        stego[: len(part)] = stego[: len(part)] & ~np.uint8(1 << plane) | part << plane
    revealed = payload.unpack(data).picture.resized(Picture(secret).size).pixels
    return psnr(cover, stego.reshape(cover.shape)), min(psnr(secret, revealed), 100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("chart", type=Path)
    parser.add_argument("--model", nargs="*", default=[])
    options = parser.parse_args()
    photos = [standard_photo(path) for path in find_pictures([options.photos])]
    pairs = list(zip(photos[::2], photos[1::2], strict=False))

    lines = {name: [measured(options.photos, name)] for name in ("neural", "robust", *options.model)}
    lines["stealth, 0.45 to 3.5 bits a pixel"] = [
        measured(options.photos, "stealth", r) for r in STEALTH_RATES
    ]
    lines["AV1, then LSB, 0.45 to 6 bits a pixel"] = [
        np.mean([compress_then_lsb(*pair, rate) for pair in pairs], axis=0) for rate in LSB_RATES
    ]
    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes = figure.subplots()
    for label, points in lines.items():
        axes.plot(*np.transpose(points), "o-", label=label)
        print(label, np.round(points, 2).tolist())
    for name, stego, _, secret, _ in PUBLISHED.rows:
        (cross,) = axes.plot(float(stego), float(secret), "x", color="grey")
        axes.annotate(name, (float(stego), float(secret)), (6, -3), textcoords="offset points", color="grey")
    cross.set_label("as the HIGAN paper reports")
    axes.set(xlabel="Stego PSNR, dB", ylabel="Secret PSNR, dB")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    figure.savefig(options.chart, dpi=110)


if __name__ == "__main__":
    main()
