"""What the two covertness benchmarks share: tiles, a network retrained by folds, and the figures.

A photo is an array [tiles, cover or stego, side, side, channels]. Its score is the mean over all its tiles,
from a detector that never saw it.
"""

import numpy as np
import torch

from higan.lab.batches import random_crop
from higan.lab.features import ridge
from higan.lab.objectives.base import classify
from higan.lab.soap import Soap

TILE_SIDE = 512
FOLDS, BATCH, CROP, LR = 2, 12, 64, 3e-3


def tiles(*pictures, multiple=1):
    """[tiles, pictures, side, side, channels], spread evenly from edge to edge."""
    planes = np.stack(pictures)
    side = min(TILE_SIDE, *planes.shape[1:3])
    tops, lefts = (
        np.linspace(0, length - side, round(length / side), dtype=int) // multiple * multiple
        for length in planes.shape[1:3]
    )
    return np.stack([planes[:, top : top + side, left : left + side] for top in tops for left in lefts])


def linear_scores(features, scored=None):
    """[cover or stego, photo] from each photo's features[tiles, cover or stego, :], at the best penalty."""
    numbers = np.repeat(np.arange(len(features)), list(map(len, features)))
    by_penalty = ridge.held_out_scores(*np.concatenate(features).swapaxes(0, 1), numbers)[..., :scored]
    return max(by_penalty, key=lambda scores: ridge.accuracy(scores)[0])


def network_scores(photos, scored, networks, steps, random):
    """[cover or stego, photo] of the first `scored` photos. Each fold's network goes on training."""
    scores = np.zeros((2, scored))
    for fold, network in enumerate(networks):
        held_out = range(fold, scored, FOLDS)
        rest = [photo for number, photo in enumerate(photos) if number not in held_out]
        _train(network, rest, steps, random)
        scores[:, held_out] = np.transpose([_score(network, photos[number]) for number in held_out])
        scores[:, held_out] -= np.median(scores[:, held_out])  # the analyst is granted a good threshold
    return scores


def fresh_networks(network_class):
    return [network_class().to(memory_format=torch.channels_last) for _ in range(FOLDS)]


def summary(scores):
    accuracy, low, high = ridge.accuracy(scores)
    return f"{accuracy:.1%} ({low:.1%} to {high:.1%}), AUC {ridge.area_under_curve(scores):.3f}"


def _inputs(batch):
    return torch.from_numpy(batch).permute(0, 3, 1, 2) / 255


def _train(network, photos, steps, random):
    optimiser = Soap(network.train().parameters(), LR)
    grid = 8 if network.reads == "luma" else 1
    for step in range(steps):
        chosen = (photos[number] for number in random.integers(len(photos), size=BATCH))
        pairs = [random_crop(photo[random.integers(len(photo))], CROP, random, grid) for photo in chosen]
        with torch.autocast("cpu", torch.bfloat16):
            loss, _ = classify(network, *map(_inputs, np.stack(pairs, 1)))
        optimiser.param_groups[0]["lr"] = LR * (1 - step / steps)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()


@torch.no_grad()
def _score(network, photo):
    network.eval()
    with torch.autocast("cpu", torch.bfloat16):
        return torch.stack([network(_inputs(pair)).float() for pair in photo]).mean(0).numpy()
