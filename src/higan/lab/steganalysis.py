"""How well a detector's logits tell stegos from their covers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from higan.models import Model
from higan.models.detector import detector_input, mean_logit
from higan.pictures import Picture

RESAMPLES = 1000
SAMPLED_SIDE = 2048  # of a larger picture, an even sample of this area is scored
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

    def with_intervals(self) -> tuple[str, str]:
        """Accuracy and AUC."""
        accuracy = "{:.1%} ({:.1%}–{:.1%})".format(self.accuracy, *self.accuracy_interval)
        return accuracy, "{:.3f} ({:.3f}–{:.3f})".format(self.auc, *self.auc_interval)


def pair_logits(pair: tuple[Picture, ...], detector: Model) -> list[float]:
    return [
        mean_logit(detector_input(picture, detector.card.get("reads")), detector, SAMPLED_SIDE)
        for picture in pair
    ]


def judge(pairs: Logits, seed: int) -> DetectionMetrics:
    """`pairs` is [pair, cover or stego]."""
    covers, stegos = pairs.T
    draws = np.random.default_rng(seed).integers(len(covers), size=(RESAMPLES, len(covers)))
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
