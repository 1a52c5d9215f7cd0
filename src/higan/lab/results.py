"""What is measured of each pair of pictures, and kept for the report."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from pytorch_msssim import ms_ssim

from higan.lab.logbook import mean_metrics
from higan.lab.steganalysis import DetectionMetrics, judge
from higan.models import Model
from higan.pictures import Picture
from higan.pictures.metrics import amplified_residual, quality, residual_correlation
from higan.work.arrays import Indices, Uint8s

EXAMPLES, EXAMPLE_SIDE = 4, 256
MAX_PSNR = 100.0  # stands for an exact copy, whose infinity would swallow the mean
MS_SSIM_MIN_SIDE = 161  # for five scales


class Trial(NamedTuple):
    cover: Picture
    stego: Picture
    secret: Picture | None = None
    revealed: Picture | None = None


@dataclass
class Result:
    """All that was measured of one embedder."""

    label: str
    model: Model | None = None
    conditions: dict[str, Any] = field(default_factory=dict)
    signature: str | None = None  # the method whose public signature the first stego bears
    rows: list[dict[str, Any]] = field(default_factory=list)  # one for each pair
    examples: list[dict[str, Uint8s]] = field(default_factory=list)  # by a trial's roles
    errors: dict[str, Indices] = field(default_factory=lambda: defaultdict(lambda: np.zeros(256, np.intp)))
    logits: dict[str, list[list[float]]] = field(default_factory=dict)  # by detector: [pair][cover, stego]

    def add(self, row: dict[str, Any], trial: Trial) -> None:
        cover, stego, secret, revealed = trial
        if secret:
            stretched = secret.resized(cover.size).pixels
            row["residual_correlation"] = residual_correlation(cover.pixels, stego.pixels, stretched)
            revealed = revealed and revealed.resized(secret.size)  # it may have been scaled down to fit
        for role, before, after in (("stego", cover, stego), ("secret", secret, revealed)):
            if before and after:
                row |= {
                    f"{role}_{name}": value for name, value in _quality(before.pixels, after.pixels).items()
                }
                errors = amplified_residual(before.pixels, after.pixels, 1)
                self.errors[role] += np.bincount(errors.ravel(), minlength=256)
        self.rows.append(row)
        if len(self.examples) < EXAMPLES:
            side = len(self.examples[0]["cover"]) if self.examples else min(EXAMPLE_SIDE, *cover.size)
            pictures = trial._replace(revealed=revealed)._asdict().items()
            self.examples.append({role: _middle(picture, side) for role, picture in pictures if picture})

    @cached_property
    def verdicts(self) -> dict[str, DetectionMetrics]:
        seed = self.conditions["seed"]
        return {name: judge(np.array(pairs), seed) for name, pairs in self.logits.items()}

    def means(self) -> dict[str, float]:
        """Each over the pairs that have the metric: a lost secret lowers `decoded`, not the secret's PSNR."""
        return mean_metrics([{k: v for k, v in row.items() if not isinstance(v, str)} for row in self.rows])

    def summary(self) -> dict[str, Any]:
        detectors = {name: asdict(verdicts) for name, verdicts in self.verdicts.items()}
        facts = {"conditions": self.conditions, "public_signature": self.signature, "pairs": len(self.rows)}
        return {**facts, **self.means(), "detectors": detectors, "rows": self.rows}


def _quality(before: Uint8s, after: Uint8s) -> dict[str, float]:
    metrics = asdict(quality(before, after))
    metrics |= {name: min(value, MAX_PSNR) for name, value in metrics.items() if "psnr" in name}
    if min(before.shape[:2]) >= MS_SSIM_MIN_SIDE:
        # Channel by channel, to spare memory.
        planes = (torch.tensor(np.stack([before[..., c], after[..., c]]))[:, None, None] for c in range(3))
        metrics["ms_ssim"] = sum(ms_ssim(*pair.float()).item() for pair in planes) / 3
    return metrics


def _middle(picture: Picture, side: int) -> Uint8s:
    left, top = ((length - side) // 2 for length in picture.size)
    return np.asarray(picture.to_image().crop((left, top, left + side, top + side)))
