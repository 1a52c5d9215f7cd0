"""Retrain detectors on lossless `stealth` stegos at the quiet limit (docs/security.md).

    python benchmarks/covert_pixels.py CAMERA_JPEGS
    python benchmarks/covert_pixels.py IMAGENET --standard --also-train PHOTOS

Detectors learn from tiles, and each photo gets the mean score of all its tiles from a detector that never
saw it. The control is per-channel HILL at 0.45 bits a pixel, in at most the middle megapixel of a cover.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from retraining import fresh_networks, linear_scores, network_scores, summary, tiles

from higan.envelope.credentials import RawKey
from higan.lab.embedders import KEY, Embedder
from higan.lab.features.colour import colour_features
from higan.lab.networks import ColourNet
from higan.lab.photos import standard_photo
from higan.methods import load_method
from higan.methods.base import Options
from higan.pictures import Picture, Upload, find_pictures, read_picture

CONTROL_SIDE = 1024
MIN_BYTES = 100  # a cover with a lower limit counts as refused


def embed(photo, model, random):
    """The limit in bytes, then the tiles of cover and stego, and of cover and control. None if refused."""
    carrier = load_method("stealth").prepare(photo, Options("BMP", model))  # as a PNG's pixels, but faster
    if carrier.quiet_bytes < MIN_BYTES:
        return None
    written = carrier.write(random.bytes(carrier.quiet_bytes), RawKey(KEY))
    cover, stego = written.cover, read_picture(Upload(written.data, "the stego"))
    top, left = (max(side - CONTROL_SIDE, 0) // 2 for side in cover.pixels.shape[:2])
    middle = Picture(cover.pixels[top : top + CONTROL_SIDE, left : left + CONTROL_SIDE].copy())
    pairs = (cover, stego), Embedder("hill").hide(middle, middle)
    return carrier.quiet_bytes, *(tiles(before.pixels, after.pixels) for before, after in pairs)


def features_of(photo):
    return np.array([list(map(colour_features, pair)) for pair in photo])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument(
        "--standard", action="store_true", help="resize to 256×256, as the standard measurement"
    )
    parser.add_argument("--also-train", type=Path, help="more photos, which are not scored")
    parser.add_argument("--model", help="a run of the cost network")
    parser.add_argument("--steps", type=int, default=3000, help="for ColourNet, after 800 on the control")
    options = parser.parse_args()
    random = np.random.default_rng(0)
    torch.manual_seed(0)

    def embedded(folder):
        paths = find_pictures([folder])
        photos = (Picture(standard_photo(path)) if options.standard else read_picture(path) for path in paths)
        results = [result for photo in photos if (result := embed(photo, options.model, random))]
        quartiles = np.percentile([limit for limit, _, _ in results], [25, 50, 75]).round()
        print(
            f"{folder}: {len(results)} of {len(paths)} taken; quartiles of the limit {quartiles} bytes",
            flush=True,
        )
        return results

    results = embedded(options.photos)
    scored = len(results)
    _, stegos, controls = zip(
        *results, *(embedded(options.also_train) if options.also_train else []), strict=True
    )
    # Faint changes are learned far sooner by a network that already knows loud ones.
    networks = fresh_networks(ColourNet)
    for name, photos, steps in [("control", controls, 800), ("stealth", stegos, options.steps)]:
        scores = linear_scores(list(map(features_of, photos)), scored)
        print(f"{name}, rich model: {summary(scores)}", flush=True)
        scores = network_scores(photos, scored, networks, steps, random)
        print(f"{name}, ColourNet: {summary(scores)}", flush=True)


if __name__ == "__main__":
    main()
