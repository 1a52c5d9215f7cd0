"""Ridge regression as a steganalyser, which does as well as the FLD ensemble (Cogranne et al. 2015)."""

import numpy as np
import torch
from torch import Tensor

from higan.work.arrays import Floats, Indices

PENALTIES = (1e-3, 1e-2, 1e-1)  # as shares of a standardised row's squared length
FOLDS = 8


def fit(covers: Floats, stegos: Floats, penalty: float = 1e-2) -> tuple[Floats, float]:
    """From two sets [tiles, features]: `features @ weights + bias` is positive for a stego."""
    rows, labels, mean, scale = _standardised(covers, stegos)
    weights = (rows.T @ (_inverse(rows @ rows.T, penalty) @ labels).float()).numpy() / scale
    return weights, -float(mean @ weights)


def held_out_scores(covers: Floats, stegos: Floats, photos: Indices) -> Floats:
    """[penalty, cover or stego, photo]: the mean score of a photo's tiles, by a fit that never saw it.

    photos[tiles] numbers the photos from 0.
    """
    rows, labels, _, _ = _standardised(covers, stegos)
    gram, folds = rows @ rows.T, torch.from_numpy(np.tile(photos % FOLDS, 2))
    scores = labels.repeat(len(PENALTIES), 1)
    for penalty, row in zip(PENALTIES, scores, strict=True):
        # One inverse gives every fold's held-out residuals exactly (An et al. 2007).
        inverse = _inverse(gram, penalty)
        duals = inverse @ labels
        for fold in folds.unique():
            held = folds == fold
            row[held] -= torch.linalg.solve(inverse[held][:, held], duals[held])
    members = photos[:, None] == np.arange(photos.max() + 1)
    return (scores.numpy().reshape(len(PENALTIES), 2, -1) @ (members / members.sum(0))).astype(np.float32)


def accuracy(scores: Floats) -> tuple[float, float, float]:
    """Of scores[cover or stego, photo] at the threshold 0, then its 95% bootstrap interval over photos."""
    right = ((scores[0] <= 0).astype(float) + (scores[1] > 0)) / 2
    low, high = np.percentile(np.random.default_rng(0).choice(right, (4000, len(right))).mean(1), [2.5, 97.5])
    return float(right.mean()), float(low), float(high)


def area_under_curve(scores: Floats) -> float:
    """How often a stego scores above any photo's cover. It needs no threshold, so it is steadier."""
    return float(np.mean(np.sign(scores[1][:, None] - scores[0]) + 1) / 2)


def _standardised(covers: Floats, stegos: Floats) -> tuple[Tensor, Tensor, Floats, Floats]:
    rows = np.concatenate([covers, stegos], dtype=np.float32)
    mean, scale = rows.mean(0), (rows.std(0) + 1e-4) * np.float32(rows.shape[1] ** 0.5)
    rows -= mean
    rows /= scale
    labels = np.repeat([-1.0, 1.0], [len(covers), len(stegos)])
    return torch.from_numpy(rows), torch.from_numpy(labels), mean, scale


def _inverse(gram: Tensor, penalty: float) -> Tensor:
    penalised = gram.double()
    penalised.diagonal().add_(penalty)
    return torch.cholesky_inverse(torch.linalg.cholesky(penalised))
