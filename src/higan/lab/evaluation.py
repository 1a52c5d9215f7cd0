"""The standard measurement (docs/evaluation.md): pairs of photos through each hider and its real file."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from higan.api.detection import mean_logit
from higan.errors import CapacityError, InputError
from higan.files import make_folder, write_file
from higan.lab.logbook import mean_figures
from higan.lab.photos import SPLIT_FILE, Split, fingerprint, readable_photos, standard_photo
from higan.lab.steganalysis import Verdicts, judge
from higan.lab.subjects import Subject
from higan.models import HIDING_KINDS, Model, load_model
from higan.pictures import Picture, encode_picture
from higan.pictures.channel import Channel
from higan.pictures.metrics import amplified_residual, quality, residual_correlation
from higan.work import track
from higan.work.arrays import Indices, Uint8s

EXAMPLES = 4
BEST_PSNR = 100.0  # stands for an exact copy, whose infinity would swallow the mean


@dataclass(frozen=True)
class Settings:
    size: int = 256
    channel: Channel | None = None  # replaces the method's own file format
    most_pairs: int | None = None
    save_pairs: Path | None = None
    force: bool = False


class Trial(NamedTuple):
    cover: Uint8s
    stego: Uint8s
    secret: Uint8s
    revealed: Uint8s | None


@dataclass
class Result:
    """All that was measured of one hider."""

    label: str
    model: Model | None
    rows: list[dict[str, Any]] = field(default_factory=list)  # one for each pair
    examples: list[Trial] = field(default_factory=list)
    errors: dict[str, Indices] = field(default_factory=lambda: defaultdict(lambda: np.zeros(256, np.intp)))
    logits: dict[str, list[list[float]]] = field(default_factory=dict)  # by detector: [pair][cover, stego]

    @cached_property
    def verdicts(self) -> dict[str, Verdicts]:
        return {name: judge(*np.transpose(both)) for name, both in self.logits.items()}

    def means(self) -> dict[str, float]:
        """Each over the pairs that have the figure: a lost secret lowers `decoded`, not the secret's PSNR."""
        return mean_figures(
            [{name: row[name] for name in row if name not in ("cover", "secret")} for row in self.rows]
        )

    def summary(self) -> dict[str, Any]:
        detectors = {name: asdict(verdicts) for name, verdicts in self.verdicts.items()}
        return {"pairs": len(self.rows), **self.means(), "detectors": detectors, "rows": self.rows}


def evaluate(
    folder: Path,
    subjects: list[Subject],
    detector_names: list[str],
    settings: Settings,
    tell: Callable[[str], None] = print,
) -> list[Result]:
    detectors = dict(
        zip(_labels(detector_names), (load_model(n, "detector") for n in detector_names), strict=True)
    )
    models = [load_model(subject.model, *HIDING_KINDS) if subject.model else None for subject in subjects]
    names = _unseen_photos(folder, [model for model in (*models, *detectors.values()) if model], tell)
    pairs = list(zip(names[::2], names[1::2], strict=False))[: settings.most_pairs]
    results = list(map(Result, _labels([subject.name for subject in subjects]), models))

    for subject, result in zip(subjects, results, strict=True):
        for number, (cover_name, secret_name) in enumerate(track(f"Measuring {result.label}", pairs)):
            cover, secret = (
                standard_photo(folder / name, settings.size) for name in (cover_name, secret_name)
            )
            trial, figures = _measure(subject, cover, secret, settings.channel, tell)
            result.rows.append({"cover": cover_name, "secret": secret_name} | figures)
            if trial is not None:
                _keep(trial, number, result, settings)
            if trial is not None and detectors:
                # The cover goes the same way, or a detector would only have to spot the file format.
                both = [_received(subject, pixels, settings.channel).pixels for pixels in trial[:2]]
                for name, detector in detectors.items():
                    result.logits.setdefault(name, []).append(
                        [mean_logit(pixels, detector) for pixels in both]
                    )
    return results


def _measure(
    subject: Subject, cover: Uint8s, secret: Uint8s, channel: Channel | None, tell: Callable[[str], None]
) -> tuple[Trial | None, dict[str, float]]:
    started = time.perf_counter()
    try:
        stego = subject.hide(cover, secret)
    except CapacityError as error:
        tell(f"{subject.name} could not hide: {error}")
        return None, {"decoded": 0}
    figures = {"hide_seconds": time.perf_counter() - started} | _quality("stego", cover, stego)
    figures["residual_correlation"] = residual_correlation(cover, stego, secret)
    if subject.carries_noise:
        return Trial(cover, stego, secret, None), figures

    received = _received(subject, stego, channel)
    started = time.perf_counter()
    found = subject.reveal(received)
    figures |= {"reveal_seconds": time.perf_counter() - started, "decoded": int(found is not None)}
    if found is None:
        return Trial(cover, stego, secret, None), figures
    revealed = found.resized(Picture(secret).size).pixels  # it may have been scaled down to fit
    return Trial(cover, stego, secret, revealed), figures | _quality("secret", secret, revealed)


def _received(subject: Subject, pixels: Uint8s, channel: Channel | None) -> Picture:
    return channel.apply(Picture(pixels)) if channel else subject.sent(pixels)


def _quality(role: str, before: Uint8s, after: Uint8s) -> dict[str, float]:
    figures = asdict(quality(before, after))
    return {
        f"{role}_{name}": min(value, BEST_PSNR) if "psnr" in name else value
        for name, value in figures.items()
    }


def _keep(trial: Trial, number: int, result: Result, settings: Settings) -> None:
    if len(result.examples) < EXAMPLES:
        result.examples.append(trial)
    for role, before, after in (("stego", *trial[:2]), ("secret", *trial[2:])):
        if before is not None and after is not None:
            result.errors[role] += np.bincount(amplified_residual(before, after, 1).ravel(), minlength=256)
    for role, pixels in trial._asdict().items():
        if settings.save_pairs and pixels is not None:
            folder = settings.save_pairs / result.label / role
            make_folder(folder)
            write_file(
                folder / f"{number:05}.png", encode_picture(Picture(pixels), "PNG"), force=settings.force
            )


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


def _labels(names: list[str]) -> list[str]:
    """The last part of each path, numbered where two are alike."""
    short = [Path(name).absolute().name for name in names]
    return [name if short.count(name) == 1 else f"{name}-{place + 1}" for place, name in enumerate(short)]
