"""Retrain detectors on JPEG stegos of whole camera photos (docs/security.md).

    python benchmarks/covert_jpeg.py CAMERA_JPEGS COVERS=HIDER... [--network] [--csv FILE]

COVERS is `camera` (the files as they are), `one-table` (scaled by 0.9 and saved at quality 92) or `lossless`
(those scaled pixels, which higan encodes). HIDER may have a multiple of its usual bytes:

    stealth, stealth:2    the default at its quiet limit, and at twice that
    RUN, RUN:2            a run of the cost network, at the default's bytes
    juniward:8            plain J-UNIWARD at eight times HStego's bytes
    steghide, outguess    at HStego's bytes
    control               plain J-UNIWARD at 0.4 bits a non-zero coefficient

With --network a JPEG Xu-Net is retrained too. It goes on from row to row, so put the control first.
"""

import argparse
import csv
import tempfile
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from jpeg_tools import outguess, steghide
from retraining import fresh_networks, linear_scores, network_scores, summary, tiles

from higan.envelope.credentials import RawKey
from higan.lab.controls import j_uniward
from higan.lab.embedders import KEY
from higan.lab.features import ridge
from higan.lab.features.dctr import dctr
from higan.lab.features.juniward import CONTROL_RATE
from higan.lab.networks import JpegXuNet
from higan.methods import load_method
from higan.methods.base import Options
from higan.models.detector import detector_input
from higan.pictures import Upload, encode_picture, find_pictures, read_picture
from higan.pictures.jpeg import QUALITY, Jpeg

HSTEGO_RATE = 0.05  # bits a non-zero AC coefficient, over all three channels
SCALE = 0.9
TOOLS = {"steghide": steghide, "outguess": partial(outguess, quality=QUALITY)}
random = np.random.default_rng(0)


def read(data):
    return read_picture(Upload(data, "the file"), lazy=True)


def cover_of(path, covers):
    """What the hider is given, and the JPEG that an analyst would have seen without a secret."""
    photo = read(path.read_bytes())
    if covers == "camera":
        return photo, photo
    scaled = photo.resized(tuple(round(SCALE * side) for side in photo.size))
    saved = read(encode_picture(scaled, "JPEG", quality=QUALITY))
    return {"lossless": scaled, "one-table": saved}[covers], saved


def non_zero(jpeg):
    """AC coefficients in each component."""
    planes = (component.raster for component in Jpeg.own(jpeg).components)
    return [np.count_nonzero(plane) - np.count_nonzero(plane[::8, ::8]) for plane in planes]


def hstego_bytes(jpeg):
    return int(HSTEGO_RATE * sum(non_zero(jpeg)) / 8)


def by_stealth(given, model, multiple):
    stealth = load_method("stealth")
    carrier = stealth.prepare(given, Options("JPEG"))
    size = int(multiple * carrier.quiet_bytes)
    carrier = stealth.prepare(given, Options("JPEG", model)) if model else carrier
    size = min(size, carrier.max_bytes)
    return carrier.write(random.bytes(size), RawKey(KEY)).data, carrier.file_bytes(size)


def by_tool(tool, clean, size):
    with tempfile.TemporaryDirectory() as folder:
        cover, stego = Path(folder, "cover.jpg"), Path(folder, "stego.jpg")
        cover.write_bytes(clean.source)
        tool(cover, stego, size)
        return stego.read_bytes(), size


def stego_of(choice, given, clean):
    """The file, and the bytes that it holds."""
    hider, _, multiple = choice.partition(":")
    size = int(float(multiple or 1) * hstego_bytes(clean))
    if hider in ("control", "juniward"):
        rate = CONTROL_RATE if hider == "control" else 8 * size / non_zero(clean)[0]
        return j_uniward(clean, rate, random), int(rate * non_zero(clean)[0] / 8)
    if hider in TOOLS:
        return by_tool(TOOLS[hider], clean, size)
    return by_stealth(given, None if hider == "stealth" else hider, float(multiple or 1))


def luma_tiles(jpeg):
    return tiles(detector_input(jpeg, "luma"), multiple=8)


def features_of(photo):
    return np.array([[dctr(luma[..., 0], 1) for luma in pictures] for pictures in photo])


@lru_cache(1)
def cover_set(photos, name):
    covers = [cover_of(path, name) for path in find_pictures([photos])]
    features = [features_of(luma_tiles(clean)) for _, clean in covers]
    return covers, features, [hstego_bytes(clean) for _, clean in covers]


def record(path, row):
    with path.open("a", newline="") as file:
        table = csv.DictWriter(file, row, lineterminator="\n")
        if not file.tell():
            table.writeheader()
        table.writerow(row)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("rows", nargs="+")
    parser.add_argument("--network", action="store_true")
    parser.add_argument("--steps", type=int, default=1500, help="for each row and fold of the network")
    parser.add_argument("--csv", type=Path, help="add the figures to this file")
    options = parser.parse_args()
    torch.manual_seed(0)

    networks = fresh_networks(JpegXuNet)
    for row in options.rows:
        name, hider = row.split("=")
        covers, clean_features, rules = cover_set(options.photos, name)
        files, sizes = zip(*(stego_of(hider, *cover) for cover in covers), strict=True)
        stegos = list(map(read, files))
        features = zip(clean_features, (features_of(luma_tiles(stego)) for stego in stegos), strict=True)
        scores = {"DCTR": linear_scores([np.hstack(pair) for pair in features])}
        if options.network:
            pairs = zip((clean for _, clean in covers), stegos, strict=True)
            photos = [np.hstack(list(map(luma_tiles, pair))) for pair in pairs]
            scores["JPEG Xu-Net"] = network_scores(photos, len(photos), networks, options.steps, random)
            del photos
        size, multiple = round(np.median(sizes)), round(np.median(np.divide(sizes, rules)), 2)
        for detector, scored in scores.items():
            print(f"{row}, {size:,} bytes ({multiple}× HStego's), {detector}: {summary(scored)}", flush=True)
            if options.csv:
                figures = np.round([*ridge.accuracy(scored), ridge.area_under_curve(scored)], 3)
                labels = {"covers": name, "hider": Path(hider).name, "detector": detector}
                numbers = dict(zip(("accuracy", "low", "high", "auc"), figures, strict=True))
                record(options.csv, labels | {"median_bytes": size, "times_hstego": multiple} | numbers)


if __name__ == "__main__":
    main()
