"""The training loop of every network: streamed batches, curves, checkpoints and resuming."""

import json
import math
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import CosineAnnealingLR, LinearLR, LRScheduler, SequentialLR

from learning import tensor_files
from learning.datasets import Split
from learning.settings import Settings
from learning.weights import tensors_of
from simulation import storage
from simulation.compute import chosen_compute
from simulation.errors import DamagedError, InputError, UnavailableError
from simulation.memory import require_capacity, reserving

#: Each point has `epoch`, and either the training `loss` or the validation scores.
Curve = list[dict[str, float]]
Report = Callable[[float, Curve], None]

_POINTS = 100
_WARM_UP, _FIRST_RATE = 0.1, 0.04  # shares of the steps, and of the highest rate
_CHECKPOINT_EVERY_S = 10.0
_MOST_SPENT_ON_CHECKPOINTS = 0.03


class BatchSource[Batch](Protocol):
    """One split of the data."""

    @property
    def count(self) -> int: ...

    def chunks(self) -> Iterator[Batch]: ...

    def size_of(self, batch: Any) -> int: ...

    def shuffled(self, size: int, rng: np.random.Generator) -> Iterator[Batch]: ...


class Lesson[Batch](ABC):
    """A network, and what it is to learn from batches."""

    #: Ours warm up, anneal and clip. The thesis's keep one rate, and their best epoch.
    anneals = True

    def __init__(self, network: nn.Module, device: str) -> None:
        self.network, self.device = network.to(device).requires_grad_(True), device

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.float32)).to(self.device)

    @abstractmethod
    def scores(self, batch: Batch, /, rng: np.random.Generator) -> dict[str, Tensor]:
        """Means over the batch. `loss` is the one to lower."""


def choose_device(wanted: str) -> str:
    if (wanted := chosen_compute().device if wanted == "auto" else wanted) == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA GPU on this machine. Train on the cpu instead.")
    return wanted


def gpu_bytes(device: str) -> int | None:
    return torch.cuda.mem_get_info()[1] if device == "cuda" else None


def room_on(device: str, needed_bytes: float, what: str) -> AbstractContextManager[None]:
    if device != "cuda":
        return reserving(needed_bytes, what)
    require_capacity(needed_bytes, what, gpu_bytes(device))
    torch.cuda.empty_cache()
    if needed_bytes > torch.cuda.mem_get_info()[0]:
        raise UnavailableError(f"{what} is waiting for {needed_bytes / 1e9:.1f} GB of the GPU.")
    return nullcontext()


def evaluate[Batch](lesson: Lesson[Batch], source: BatchSource[Batch]) -> dict[str, float]:
    """The mean scores of a split. An empty split has none."""
    totals, count, rng = dict[str, float](), 0, np.random.default_rng(0)
    lesson.network.eval()
    with torch.no_grad():
        for batch in source.chunks():
            count += (size := source.size_of(batch))
            for name, value in lesson.scores(batch, rng).items():
                totals[name] = totals.get(name, 0) + float(value) * size
    return {name: total / count for name, total in totals.items()}


def _write(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    arrays = {name: value.cpu().contiguous().numpy() for name, value in tensors.items()}
    tensor_files.save(path, arrays, metadata)


@dataclass
class _State:
    """All that a checkpoint holds."""

    network: nn.Module
    optimiser: torch.optim.Optimizer
    curve: Curve
    step: int = 0

    def save(self, path: Path) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for index, state in self.optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        _write(path, tensors, {"step": str(self.step), "curve": json.dumps(self.curve)})

    def load(self, path: Path) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        arrays, metadata = tensor_files.load(path)
        self.step, self.curve = int(metadata["step"]), json.loads(metadata["curve"])
        for key, value in tensors_of(arrays).items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = value
        self.network.load_state_dict(groups.pop("network"))
        state = {int(index): tensors for index, tensors in groups.items()}
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": state})


def _annealing(optimiser: torch.optim.Optimizer, steps: int, done: int) -> LRScheduler:
    """A linear warm-up and then half a cosine, as they stand when `done` steps are taken."""
    warm_up = math.ceil(_WARM_UP * steps)
    phases = [
        LinearLR(optimiser, _FIRST_RATE, total_iters=warm_up),
        CosineAnnealingLR(optimiser, max(steps - warm_up, 1)),
    ]
    schedule = SequentialLR(optimiser, phases, [warm_up])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Detected call of `lr_scheduler.step")
        for _ in range(done):
            schedule.step()
    return schedule


class _Run[Batch]:
    def __init__(
        self,
        lesson: Lesson[Batch],
        data: Callable[[Split], BatchSource[Batch]],
        settings: Settings,
        folder: Path,
    ) -> None:
        self.lesson, self.settings = lesson, settings
        self.training, self.validation = data(Split.TRAINING), data(Split.VALIDATION)
        self.per_epoch = math.ceil(self.training.count / settings.batch_size)
        self.steps = settings.epochs * self.per_epoch
        self.checkpoint, self.best = folder / "checkpoint.safetensors", folder / "best.safetensors"
        optimiser = torch.optim.AdamW(
            lesson.network.parameters(),
            settings.learning_rate,
            betas=(0.9, 0.99 if lesson.anneals else 0.999),
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self.state = _State(lesson.network, optimiser, [])
        storage.discard_drafts(folder)
        self._resume()
        self._rate = _annealing(optimiser, self.steps, self.state.step) if lesson.anneals else None
        self._save_at = time.monotonic() + _CHECKPOINT_EVERY_S
        self._losses: list[float] = []

    def _resume(self) -> None:
        """After damage it starts again, which ends in the same network."""
        try:
            if self.best.exists():
                tensor_files.load(self.best)
            if self.checkpoint.exists():
                self.state.load(self.checkpoint)
        except DamagedError:
            storage.remove(self.best)
            storage.remove(self.checkpoint)

    def learn(self, batch: Batch) -> None:
        lesson, state = self.lesson, self.state
        state.optimiser.zero_grad()
        rng = np.random.default_rng((self.settings.seed, state.step, 1))
        loss = lesson.scores(batch, rng)["loss"]
        self._losses.append(float(loss.detach()))
        if not math.isfinite(self._losses[-1]):
            raise InputError("The training diverged. Start another, with a lower learning rate.")
        loss.backward()
        if lesson.anneals:
            nn.utils.clip_grad_norm_(lesson.network.parameters(), 1.0)
        state.optimiser.step()
        if self._rate:
            self._rate.step()
        state.step += 1
        if state.step % math.ceil(self.steps / _POINTS) == 0:
            self._add_point(loss=float(np.mean(self._losses)))
            self._losses.clear()

    def _add_point(self, **values: float) -> None:
        self.state.curve.append({"epoch": self.state.step / self.per_epoch, **values})

    def validate(self) -> None:
        if not (scores := evaluate(self.lesson, self.validation)):
            return
        lowest = min(
            (point["validation_loss"] for point in self.state.curve if "validation_loss" in point),
            default=math.inf,
        )
        if not self.lesson.anneals and scores["loss"] < lowest:
            _write(self.best, self.lesson.network.state_dict(), {})
        self._add_point(**{f"validation_{name}": value for name, value in scores.items()})

    def report(self, report: Report) -> None:
        """`report` raises to stop the training, which then loses no step."""
        try:
            report(self.state.step / self.steps, self.state.curve)
        except BaseException:
            self.state.save(self.checkpoint)
            raise
        if (started := time.monotonic()) > self._save_at:
            self.state.save(self.checkpoint)
            spent_s = time.monotonic() - started
            self._save_at = started + max(_CHECKPOINT_EVERY_S, spent_s / _MOST_SPENT_ON_CHECKPOINTS)


def train[Batch](
    lesson: Lesson[Batch],
    data: Callable[[Split], BatchSource[Batch]],
    settings: Settings,
    folder: Path,
    report: Report,
) -> Curve:
    """Train the lesson's network in place, from the checkpoint in `folder` if there is one."""
    run = _Run(lesson, data, settings, folder)
    while run.state.step < run.steps:
        epoch, done = divmod(run.state.step, run.per_epoch)
        rng = np.random.default_rng((settings.seed, epoch, 0))
        lesson.network.train()
        for batch in islice(run.training.shuffled(settings.batch_size, rng), done, None):
            run.learn(batch)
            if run.state.step % run.per_epoch == 0:
                run.validate()
            run.report(report)
    run.state.optimiser.zero_grad()
    if run.best.exists():
        lesson.network.load_state_dict(tensors_of(tensor_files.load(run.best)[0]))
    lesson.network.eval().requires_grad_(False)
    return run.state.curve
