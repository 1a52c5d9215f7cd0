"""Looking for signs of hiding, with no passphrase (docs/steganalysis.md). A test is a line in `_tests`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from higan.api.detection.doubling import doubled_shares
from higan.api.detection.histograms import MIN_BLOCKS, calibrated_histograms, histograms
from higan.api.detection.lsb import replaced_share
from higan.api.detection.shrinkage import shrinkage_evidence
from higan.methods import METHODS, load_method
from higan.models import load_model
from higan.models.detector import DEFAULT_DETECTOR, detector_input, mean_logit
from higan.pictures import Picture, Source, read_picture
from higan.pictures.jpeg import Jpeg


@dataclass(frozen=True)
class Detection:
    score: float  # 0…1; higher is more like a stego
    test: str | None = None  # the one that flagged the picture
    reason: str | None = None  # what that test saw, in plain words

    @property
    def flagged(self) -> bool:
        return self.score > 0.5

    @property
    def certain(self) -> bool:
        """A public signature is proof. The other tests measure a resemblance."""
        return self.test == "signature"

    @property
    def verdict(self) -> str:
        """Never "clean": a quiet method, or one that the detector has not met, gets past it."""
        return "flagged" if self.flagged else "not flagged"


def detect(picture: Source, *, model: str | Path | None = None) -> Detection:
    """How much `picture` looks like a stego. With `model`, that network alone decides."""
    detector, seen = load_model(model or DEFAULT_DETECTOR, "detector"), read_picture(picture)
    if model is None and (name := signature_of(seen)):
        return Detection(1.0, "signature", f"certain: it bears the public signature of `{name}`")
    logit = mean_logit(detector_input(seen, detector.card.get("reads")), detector)
    score = (1 + math.tanh(logit / 2)) / 2
    found = [Detection(score, "network", "it resembles the stegos that the network was trained on")]
    best = max(found + ([] if model else [*_tests(seen)]), key=lambda detection: detection.score)
    return best if best.flagged else Detection(best.score)


def signature_of(picture: Picture) -> str | None:
    """The method whose header it bears. One with no key has no header either, and the network finds it."""
    keyed = (name for name, traits in METHODS.items() if traits.keyed)
    return next((name for name in keyed if load_method(name).has_signature(picture)), None)


def _tests(picture: Picture) -> Iterator[Detection]:
    def scored(test: str, measured: float, threshold: float, reason: str) -> Detection:
        return Detection(measured / (measured + threshold), test, reason)

    yield scored("lsb", replaced_share(picture.flattened().pixels), 0.2, "its lowest bits look replaced")
    jpeg = Jpeg.own(picture)
    if jpeg is None or min(jpeg.components[0].modes.shape[2:]) < MIN_BLOCKS:
        return
    counts = np.stack([histograms(component) for component in jpeg.components])
    both_signs, negative = doubled_shares(counts)
    doubled = [
        scored("steghide", both_signs, 0.012, "its coefficients look swapped, as by steghide"),
        scored("outguess", negative, 0.015, "its coefficients look replaced, as by OutGuess or JSteg"),
    ]
    yield from doubled
    if not any(detection.flagged for detection in doubled):  # else that explains the histograms
        luma = jpeg.components[0]
        shrunk = shrinkage_evidence(counts[0], calibrated_histograms(luma), luma.table)
        yield scored("nsf5", shrunk, 3.5, "its coefficients look shrunk, as by nsF5 or F5")
