"""Measuring embedders, or another tool's files, and detectors against them (docs/evaluation.md)."""

import shlex
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from higan.api.detection import signature_of
from higan.errors import CapacityError
from higan.files import make_folder, write_file
from higan.lab.embedders import Embedder
from higan.lab.photos import PROTOCOLS, Namesakes, unseen_photos
from higan.lab.results import Result, Trial
from higan.lab.steganalysis import pair_logits
from higan.models import HIDING_KINDS, Model, load_model
from higan.pictures import Picture, encode_picture
from higan.pictures.channel import Channel
from higan.work import track

Tell = Callable[[str], None]


@dataclass(frozen=True)
class Settings:
    size: int = 256
    protocol: str = "resize"  # a key of `PROTOCOLS`
    channel: Channel | None = None  # replaces the method's own file format
    seed: int = 0
    max_pairs: int | None = None
    save_pairs: Path | None = None
    force: bool = False
    command: str = field(default_factory=lambda: shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]]))

    def conditions(self, folder: Path) -> dict[str, Any]:
        channel = self.channel and {
            name: asdict(self.channel)[name] for name in ("format", "quality", "long_side")
        }
        size = None if self.protocol == "native" else self.size
        how = {"protocol": self.protocol, "size": size, "channel": channel, "seed": self.seed}
        return {"command": self.command, "folder": str(folder), **how, "version": version("higan")}


def evaluate(
    folder: Path, embedders: list[Embedder], detector_names: list[str], settings: Settings, tell: Tell = print
) -> list[Result]:
    detectors = _detectors(detector_names)
    models = [load_model(embedder.model, *HIDING_KINDS) if embedder.model else None for embedder in embedders]
    names = unseen_photos(folder, [model for model in (*models, *detectors.values()) if model], 2, tell)
    pairs = list(zip(names[::2], names[1::2], strict=False))[: settings.max_pairs]
    results = list(map(Result, _labelled([embedder.name for embedder in embedders]), models))

    for embedder, result in zip(embedders, results, strict=True):
        result.conditions = settings.conditions(folder) | {"format": embedder.format, "rate": embedder.rate}
        for pair in track(f"Measuring {result.label}", pairs):
            cover, secret = (PROTOCOLS[settings.protocol](folder / name, settings.size) for name in pair)
            row: dict[str, Any] = {"cover": pair[0], "secret": pair[1]}
            started = time.perf_counter()
            try:
                cover, stego = embedder.hide(cover, secret)
            except CapacityError as error:
                tell(f"{embedder.name} could not hide in {pair[0]}: {error}")
                result.rows.append(row | {"refused": 1, "decoded": 0})
                continue
            row |= {"refused": 0, "hide_seconds": time.perf_counter() - started}
            received, revealed = embedder.received(cover, stego, settings.channel), None
            if embedder.method:
                started = time.perf_counter()
                revealed = embedder.reveal(received[1])
                row |= {"reveal_seconds": time.perf_counter() - started, "decoded": int(bool(revealed))}
            if settings.save_pairs:
                files = received if stego.file_format == "JPEG" and not settings.channel else (cover, stego)
                saved = Trial(files[0], files[1], secret, revealed and revealed.resized(secret.size))
                _save(saved, settings.save_pairs / result.label, len(result.rows), force=settings.force)
            _add(result, row, Trial(cover, stego, secret, revealed), received, detectors)
    return results


def evaluate_files(
    folders: dict[str, Path], detector_names: list[str], settings: Settings, tell: Tell = print
) -> Result:
    """`folders` has a trial's roles: covers and stegos at least. Files of one name belong together."""
    detectors, covers = _detectors(detector_names), folders["cover"]
    others = {role: Namesakes(folder, covers) for role, folder in folders.items() if role != "cover"}
    result = Result(folders["stego"].absolute().name, conditions=settings.conditions(covers))
    result.conditions |= {f"{role}s": str(folders[role]) for role in others}
    for name in track(
        "Measuring", unseen_photos(covers, [*detectors.values()], 1, tell)[: settings.max_pairs]
    ):
        secret, revealed = (
            others[role].read(covers / name) if role in others else None for role in Trial._fields[2:]
        )
        trial = Trial(*others["stego"].with_cover(covers / name), secret, revealed)
        _add(result, {"cover": name}, trial, trial[:2], detectors)
    return result


def _add(
    result: Result,
    row: dict[str, Any],
    trial: Trial,
    received: tuple[Picture, ...],
    detectors: dict[str, Model],
) -> None:
    if detectors and not result.logits:
        result.signature = signature_of(received[1])
    for name, detector in detectors.items():
        result.logits.setdefault(name, []).append(pair_logits(received, detector))
    result.add(row, trial)


def _save(trial: Trial, folder: Path, number: int, *, force: bool) -> None:
    """A JPEG pair stays JPEG, since its coefficients are what a detector reads."""
    for role, picture in trial._asdict().items():
        if picture:
            own = role in ("cover", "stego") and trial.stego.file_format == "JPEG" and picture.source
            make_folder(folder / role)
            path = folder / role / f"{number:05}.{'jpg' if own else 'png'}"
            write_file(path, own or encode_picture(picture, "PNG"), force=force)


def _detectors(names: list[str]) -> dict[str, Model]:
    return {label: load_model(name, "detector") for label, name in _labelled(names).items()}


def _labelled(names: list[str]) -> dict[str, str]:
    """Each path by its last part, numbered where two are alike."""
    short = [Path(name).absolute().name for name in names]
    return {s if short.count(s) == 1 else f"{s}-{place + 1}": names[place] for place, s in enumerate(short)}
