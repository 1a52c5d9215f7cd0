"""The standard measurement (docs/evaluation.md): pairs of photos through each embedder and its real file."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from higan.errors import CapacityError, InputError
from higan.files import make_folder, write_file
from higan.lab.embedders import Embedder
from higan.lab.logbook import mean_metrics
from higan.lab.photos import SPLIT_FILE, Split, fingerprint, readable_photos, standard_photo
from higan.lab.steganalysis import DetectionMetrics, judge
from higan.models import HIDING_KINDS, Model, load_model
from higan.models.detector import mean_logit
from higan.pictures import Picture, encode_picture
from higan.pictures.channel import Channel
from higan.pictures.metrics import amplified_residual, quality, residual_correlation
from higan.work import track
from higan.work.arrays import Indices, Uint8s

EXAMPLES = 4
MAX_PSNR = 100.0  # stands for an exact copy, whose infinity would swallow the mean


@dataclass(frozen=True)
class Settings:
    size: int = 256
    channel: Channel | None = None  # replaces the method's own file format
    max_pairs: int | None = None
    save_pairs: Path | None = None
    force: bool = False


class Trial(NamedTuple):
    cover: Uint8s
    stego: Uint8s
    secret: Uint8s
    revealed: Uint8s | None


@dataclass
class Result:
    """All that was measured of one embedder."""

    label: str
    model: Model | None
    rows: list[dict[str, Any]] = field(default_factory=list)  # one for each pair
    examples: list[Trial] = field(default_factory=list)
    errors: dict[str, Indices] = field(default_factory=lambda: defaultdict(lambda: np.zeros(256, np.intp)))
    logits: dict[str, list[list[float]]] = field(default_factory=dict)  # by detector: [pair][cover, stego]

    @cached_property
    def verdicts(self) -> dict[str, DetectionMetrics]:
        return {name: judge(*np.transpose(both)) for name, both in self.logits.items()}

    def means(self) -> dict[str, float]:
        """Each over the pairs that have the metric: a lost secret lowers `decoded`, not the secret's PSNR."""
        return mean_metrics([{k: v for k, v in row.items() if not isinstance(v, str)} for row in self.rows])

    def summary(self) -> dict[str, Any]:
        detectors = {name: asdict(verdicts) for name, verdicts in self.verdicts.items()}
        return {"pairs": len(self.rows), **self.means(), "detectors": detectors, "rows": self.rows}


def evaluate(
    folder: Path,
    embedders: list[Embedder],
    detector_names: list[str],
    settings: Settings,
    tell: Callable[[str], None] = print,
) -> list[Result]:
    detectors = {label: load_model(name, "detector") for label, name in _labelled(detector_names).items()}
    models = [load_model(embedder.model, *HIDING_KINDS) if embedder.model else None for embedder in embedders]
    names = _unseen_photos(folder, [model for model in (*models, *detectors.values()) if model], tell)
    pairs = list(zip(names[::2], names[1::2], strict=False))[: settings.max_pairs]
    results = list(map(Result, _labelled([embedder.name for embedder in embedders]), models))

    for embedder, result in zip(embedders, results, strict=True):
        for number, pair in enumerate(track(f"Measuring {result.label}", pairs)):
            cover, secret = (standard_photo(folder / name, settings.size) for name in pair)
            trial, metrics = _measure(embedder, cover, secret, settings.channel, tell)
            result.rows.append({"cover": pair[0], "secret": pair[1]} | metrics)
            if trial is None:
                continue
            _keep(trial, number, result, settings)
            for name, detector in detectors.items():
                # The cover goes the same way, or a detector would only have to spot the file format.
                both = [_received(embedder, pixels, settings.channel).pixels for pixels in trial[:2]]
                result.logits.setdefault(name, []).append([mean_logit(pixels, detector) for pixels in both])
    return results


def _measure(
    embedder: Embedder, cover: Uint8s, secret: Uint8s, channel: Channel | None, tell: Callable[[str], None]
) -> tuple[Trial | None, dict[str, float]]:
    started = time.perf_counter()
    try:
        stego = embedder.hide(cover, secret)
    except CapacityError as error:
        tell(f"{embedder.name} could not hide: {error}")
        return None, {"decoded": 0}
    metrics = {"hide_seconds": time.perf_counter() - started} | _quality("stego", cover, stego)
    metrics["residual_correlation"] = residual_correlation(cover, stego, secret)
    if embedder.carries_noise:
        return Trial(cover, stego, secret, None), metrics

    received = _received(embedder, stego, channel)
    started = time.perf_counter()
    found = embedder.reveal(received)
    metrics |= {"reveal_seconds": time.perf_counter() - started, "decoded": int(found is not None)}
    if found is None:
        return Trial(cover, stego, secret, None), metrics
    revealed = found.resized(Picture(secret).size).pixels  # it may have been scaled down to fit
    return Trial(cover, stego, secret, revealed), metrics | _quality("secret", secret, revealed)


def _received(embedder: Embedder, pixels: Uint8s, channel: Channel | None) -> Picture:
    return channel.apply(Picture(pixels)) if channel else embedder.sent(pixels)


def _quality(role: str, before: Uint8s, after: Uint8s) -> dict[str, float]:
    metrics = asdict(quality(before, after)).items()
    return {f"{role}_{name}": min(value, MAX_PSNR) if "psnr" in name else value for name, value in metrics}


def _keep(trial: Trial, number: int, result: Result, settings: Settings) -> None:
    if len(result.examples) < EXAMPLES:
        result.examples.append(trial)
    for role, before, after in (("stego", *trial[:2]), ("secret", *trial[2:])):
        if before is not None and after is not None:
            result.errors[role] += np.bincount(amplified_residual(before, after, 1).ravel(), minlength=256)
    for role, pixels in trial._asdict().items():
        if settings.save_pairs and pixels is not None:
            path = settings.save_pairs / result.label / role / f"{number:05}.png"
            make_folder(path.parent)
            write_file(path, encode_picture(Picture(pixels), "PNG"), force=settings.force)


def _unseen_photos(folder: Path, models: list[Model], tell: Callable[[str], None]) -> list[str]:
    """Sorted names, less any that one of the runs trained or validated on."""
    names, unreadable = readable_photos(folder)
    for cause in unreadable.values():
        tell(f"skipped: {cause}")
    runs = [model.folder.parent for model in models if (model.folder.parent / SPLIT_FILE).exists()]
    seen = {photo for run in runs for photo in Split.of_run(run).seen}
    unseen = [name for name in names if fingerprint(folder / name) not in seen]
    if len(unseen) < len(names):
        tell(f"left out {len(names) - len(unseen)} photos that training saw; scoring the other {len(unseen)}")
    if len(unseen) < 2:
        raise InputError(f"{folder} has no pair of readable photos that training did not see")
    return unseen


def _labelled(names: list[str]) -> dict[str, str]:
    """Each path by its last part, numbered where two are alike."""
    short = [Path(name).absolute().name for name in names]
    return {s if short.count(s) == 1 else f"{s}-{place + 1}": names[place] for place, s in enumerate(short)}
