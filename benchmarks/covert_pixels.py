"""Retrain detectors on lossless `stealth` stegos at the quiet limit (docs/stealth-pixels.md).

    python benchmarks/covert_pixels.py CAMERA_JPEGS
    python benchmarks/covert_pixels.py IMAGENET --standard --also-train PHOTOS

Detectors learn from tiles, and each photo gets the mean score of all its tiles from a detector that never
saw it. The control is per-channel HILL at 0.45 bits a pixel, in at most the middle megapixel of a cover.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from higan.envelope.credentials import RawKey
from higan.lab.batches import random_crop
from higan.lab.embedders import KEY, Embedder
from higan.lab.features import ridge
from higan.lab.features.colour import colour_features
from higan.lab.networks import ColourNet
from higan.lab.networks.base import from_pixels
from higan.lab.objectives.base import classify
from higan.lab.photos import standard_photo
from higan.lab.soap import Soap
from higan.methods import load_method
from higan.methods.base import Options
from higan.pictures import Picture, Upload, find_pictures, read_picture

TILE_SIDE, CONTROL_SIDE = 512, 1024
MIN_BYTES = 100  # a cover with a lower limit counts as refused
FOLDS, BATCH, CROP, LR = 2, 12, 64, 3e-3


def tiles(*pictures):
    """[tiles, pictures, side, side, 3]"""
    pixels = np.stack([picture.pixels for picture in pictures])
    side = min(TILE_SIDE, *pixels.shape[1:3])
    tops, lefts = (
        np.linspace(0, length - side, round(length / side), dtype=int) for length in pixels.shape[1:3]
    )
    return np.stack([pixels[:, top : top + side, left : left + side] for top in tops for left in lefts])


def embed(photo, model, random):
    """The limit in bytes, then the tiles of cover and stego, and of cover and control. None if refused."""
    carrier = load_method("stealth").prepare(photo, Options("BMP", model))  # as a PNG's pixels, but faster
    if carrier.quiet_bytes < MIN_BYTES:
        return None
    written = carrier.write(random.bytes(carrier.quiet_bytes), RawKey(KEY))
    cover, stego = written.cover, read_picture(Upload(written.data, "the stego"))
    top, left = (max(side - CONTROL_SIDE, 0) // 2 for side in cover.pixels.shape[:2])
    middle = Picture(cover.pixels[top : top + CONTROL_SIDE, left : left + CONTROL_SIDE].copy())
    return carrier.quiet_bytes, tiles(cover, stego), tiles(*Embedder("hill").hide(middle, middle))


def rich_model_scores(photos):
    """[cover or stego, photo], for each of the ridge regression's penalties."""
    features = np.array([list(map(colour_features, pair)) for photo in photos for pair in photo])
    numbers = np.repeat(np.arange(len(photos)), list(map(len, photos)))
    return ridge.held_out_scores(features[:, 0], features[:, 1], numbers)


def train(network, photos, steps, random):
    optimiser = Soap(network.train().parameters(), LR)
    for step in range(steps):
        chosen = (photos[number] for number in random.integers(len(photos), size=BATCH))
        pairs = np.stack(
            [random_crop(photo[random.integers(len(photo))], CROP, random) for photo in chosen], 1
        )
        with torch.autocast("cpu", torch.bfloat16):
            loss, _ = classify(network, *map(from_pixels, torch.from_numpy(pairs)))
        optimiser.param_groups[0]["lr"] = LR * (1 - step / steps)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()


@torch.no_grad()
def score(network, photo):
    network.eval()
    with torch.autocast("cpu", torch.bfloat16):
        logits = torch.stack([network(from_pixels(torch.from_numpy(pair))).float() for pair in photo])
    return logits.mean(0).numpy()


def network_scores(photos, scored, networks, steps, random):
    """[cover or stego, photo] of the first `scored` photos. Each fold's network trains on from where it is."""
    scores = np.zeros((2, scored))
    for fold, network in enumerate(networks):
        held_out = range(fold, scored, FOLDS)
        train(
            network, [photo for number, photo in enumerate(photos) if number not in held_out], steps, random
        )
        scores[:, held_out] = np.transpose([score(network, photos[number]) for number in held_out])
        scores[:, held_out] -= np.median(scores[:, held_out])  # the analyst is granted a good threshold
    return scores


def report(label, scores):
    accuracy, low, high = ridge.accuracy(scores)
    print(
        f"{label}: {accuracy:.1%} ({low:.1%} to {high:.1%}), AUC {ridge.area_under_curve(scores):.3f}",
        flush=True,
    )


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
    networks = [ColourNet().to(memory_format=torch.channels_last) for _ in range(FOLDS)]
    for name, photos, steps in [("control", controls, 800), ("stealth", stegos, options.steps)]:
        by_penalty = rich_model_scores(photos)[..., :scored]
        report(f"{name}, rich model", max(by_penalty, key=lambda scores: ridge.accuracy(scores)[0]))
        report(f"{name}, ColourNet", network_scores(photos, scored, networks, steps, random))


if __name__ == "__main__":
    main()
