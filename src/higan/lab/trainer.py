"""The one training loop, for every kind of network, on Accelerate."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from torch import Tensor, nn
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter

from higan.errors import HiganError, UsageError
from higan.lab.batches import Batches
from higan.lab.checkpoint import CHECKPOINT_FILE, Checkpoint, save_checkpoint
from higan.lab.logbook import log, mean_metrics
from higan.lab.networks import Network
from higan.lab.networks.base import from_pixels
from higan.lab.objectives import OBJECTIVES
from higan.lab.objectives.base import Metrics
from higan.lab.recipe import Recipe
from higan.work import report
from higan.work.arrays import Uint8s

RAMP_STEPS = 50
# A resumed run may be lengthened; any other change makes it a different run.
MAY_CHANGE = {"epochs", "steps", "minutes", "clock", "stop_accuracy", "save_every", "validation_pairs"}
MAY_CHANGE |= {"workers", "mixed_precision"}  # and moved to another machine


@dataclass
class Progress:
    steps: int = 0
    wall_seconds: float = 0
    cpu_seconds: float = 0
    history: list[Metrics] = field(default_factory=list)  # a row for each validation
    sources: dict[str, Any] = field(default_factory=dict)  # where a detector's stegos come from
    earlier: list[dict[str, Any]] = field(default_factory=list)  # the stages behind the starting weights

    def stage(self, recipe: dict[str, Any]) -> dict[str, Any]:
        """What a model's card says of this run."""
        spent = {"steps": self.steps, "cpu_minutes": round(self.cpu_seconds / 60, 1)}
        return {"recipe": recipe, **self.sources, **spent, "history": self.history}


def start_engine(precision: str = "auto") -> Accelerator:
    """CUDA where present; several processes if a launcher started them."""
    cuda = torch.cuda.is_available()
    if precision == "fp16" and not cuda:
        raise UsageError("mixed_precision = fp16 needs CUDA")
    if precision == "auto":  # emulated bf16, as on a T4, is slower than float32
        precision = "no" if not cuda else "bf16" if torch.cuda.is_bf16_supported(False) else "fp16"
    # The others wait while the first process checks the photos, validates or exports.
    patience = InitProcessGroupKwargs(timeout=timedelta(days=1))
    # With γ = 0 the keyed writer gets no gradient. Buffers stay local: the discriminator runs twice a step.
    sharing = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
    return Accelerator(mixed_precision=precision, cpu=not cuda, kwargs_handlers=[sharing, patience])


class Trainer:
    def __init__(
        self, network: Network, recipe: Recipe, batches: Batches, run: Path, engine: Accelerator
    ) -> None:
        self.network, self.recipe, self.batches, self.run, self.engine = network, recipe, batches, run, engine
        self.objective = OBJECTIVES[network.kind](network, recipe, engine)
        self.progress = Progress()
        self.steps_an_epoch = batches.pairs_an_epoch / (recipe.batch * engine.num_processes)
        self.last_step = recipe.steps or math.ceil(recipe.epochs * self.steps_an_epoch)

    def resume(self, checkpoint: Checkpoint) -> None:
        progress = Progress(**checkpoint.facts["progress"])
        # A checkpoint may hold the settings of every kind of training.
        before = self.recipe.model_validate(checkpoint.facts["recipe"], extra="ignore").model_dump()
        before, now = before | progress.sources, self.recipe.model_dump() | self.progress.sources
        changed = [name for name, value in before.items() if value != now.get(name)]
        if changed := sorted(set(changed) - MAY_CHANGE):
            raise UsageError(f"{self.run} was started with another {', '.join(changed)}; use a new folder")
        checkpoint.restore(self.objective.parts)
        self.progress = progress

    def fit(self, tell: Callable[[str], None]) -> None:
        """Train to the end of the steps or of the time budget."""
        progress, recent, validation = self.progress, [], self.batches.validation()
        share = self._share_done()
        main, logs = self.engine.is_main_process, self.run / "logs"
        with SummaryWriter(logs, purge_step=progress.steps + 1) if main else nullcontext() as board:
            batches = self._batches()
            while share < 1:
                wall, cpu = time.perf_counter(), time.process_time()
                recent.append(self._step(next(batches), share))
                progress.steps += 1
                progress.wall_seconds += time.perf_counter() - wall
                progress.cpu_seconds += time.process_time() - cpu
                share = self._share_done()
                report("Training", min(int(share * 1000), 1000), 1000)
                if share >= 1 or progress.steps % self.recipe.save_every == 0:
                    if board:
                        tell(self._record(mean_metrics(recent), share, validation, board))
                    recent, share = [], self._share_done()

    def _step(self, batch: Tensor, share: float) -> Metrics:
        number = self.progress.steps
        # Seeded by the step, so that a resumed run draws what an unbroken one would.
        torch.manual_seed(hash((self.recipe.seed, number, self.engine.process_index)) % 2**63)
        self.network.train()
        if share >= self.recipe.freeze_norm:
            for layer in self.network.modules():
                if isinstance(layer, nn.BatchNorm2d):
                    layer.eval()
        metrics = self.objective.step(*self._on_device(batch), number, self._lr_factor(share))
        if not math.isfinite(metrics["loss"]):
            raise HiganError(f"the loss is not finite at step {number}; the last checkpoint is kept")
        return metrics

    def _lr_factor(self, share: float) -> float:
        if self.recipe.schedule == "paper":
            return 0.9 ** (self.progress.steps / self.steps_an_epoch // 3)
        return min((self.progress.steps + 1) / RAMP_STEPS, 1) * (1 - share)

    def _share_done(self) -> float:
        share = self.progress.steps / self.last_step
        if target := getattr(self.recipe, "stop_accuracy", 0):
            history = self.progress.history  # only the main process has one
            reached = bool(history) and history[-1].get("validation/accuracy", 0) >= target
            share += self.engine.reduce(torch.tensor(float(reached), device=self.engine.device), "sum").item()
        if self.recipe.minutes:
            seconds = self.progress.cpu_seconds if self.recipe.clock == "cpu" else self.progress.wall_seconds
            # Averaged, because all processes must stop at the same step.
            spent = self.engine.reduce(torch.tensor(seconds, device=self.engine.device), "mean").item()
            share = max(share, spent / (60 * self.recipe.minutes))
        return share

    def _batches(self) -> Iterator[Tensor]:
        processes = self.engine.num_processes
        indices = itertools.count(self.progress.steps * processes + self.engine.process_index, processes)
        dataset: Any = self.batches
        return iter(DataLoader(dataset, batch_size=None, sampler=indices, num_workers=self.recipe.workers))

    def _on_device(self, batch: Tensor) -> tuple[Tensor, Tensor]:
        first, second = batch.to(self.engine.device)
        return from_pixels(first), from_pixels(second)

    @torch.no_grad()
    def _record(self, trained: Metrics, share: float, validation: list[Uint8s], board: SummaryWriter) -> str:
        self.network.eval()
        results = [self.objective.validate(*self._on_device(torch.from_numpy(pair))) for pair in validation]
        validated = mean_metrics([metrics for metrics, _ in results])
        progress = self.progress
        row = {f"train/{name}": value for name, value in trained.items()}
        row |= {f"validation/{name}": value for name, value in validated.items()}
        row["lr"] = self.recipe.lr * self._lr_factor(min(share, 1))
        row["cpu_minutes"] = progress.cpu_seconds / 60
        progress.history.append({"step": progress.steps} | {name: round(row[name], 6) for name in row})
        facts = {"recipe": self.recipe.model_dump(), "progress": asdict(progress)}
        save_checkpoint(self.run / CHECKPOINT_FILE, self.objective.parts, facts)
        log(self.run, board, progress.steps, row, [sheet for _, sheet in results])
        shown = ", ".join(f"{name} {value:.4g}" for name, value in validated.items())
        return f"step {progress.steps}: {shown}"
