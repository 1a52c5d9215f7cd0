"""How well a detector's logits tell stegos from their covers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
Logits = NDArray[np.float64]


@dataclass(frozen=True)
class DetectionMetrics:
    """Shares, 0…1. The intervals are 95%, from resampling the pairs."""

    stegos_flagged: float
    covers_flagged: float
    accuracy: float
    accuracy_interval: tuple[float, float]
    auc: float
    auc_interval: tuple[float, float]


def judge(covers: Logits, stegos: Logits) -> DetectionMetrics:
    draws = np.random.default_rng(0).integers(len(covers), size=(RESAMPLES, len(covers)))
    resampled = [(_accuracy(covers[draw], stegos[draw]), _auc(covers[draw], stegos[draw])) for draw in draws]
    accuracy_interval, auc_interval = map(tuple, np.percentile(resampled, [2.5, 97.5], axis=0).T.tolist())
    overall = _accuracy(covers, stegos), accuracy_interval, _auc(covers, stegos), auc_interval
    return DetectionMetrics(float(np.mean(stegos > 0)), float(np.mean(covers > 0)), *overall)


def _accuracy(covers: Logits, stegos: Logits) -> float:
    return float(np.mean(covers <= 0) + np.mean(stegos > 0)) / 2


def _auc(covers: Logits, stegos: Logits) -> float:
    """The chance that a stego scores above a cover; a tie counts half."""
    ranked = np.sort(covers)
    below = np.searchsorted(ranked, stegos, "left") + np.searchsorted(ranked, stegos, "right")
    return float(below.mean()) / (2 * len(covers))
