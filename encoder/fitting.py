"""Fitting an encoder to recordings: tracking the eye, the network itself, and its baselines."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from encoder import tracking
from encoder.baselines import SQUARED, Baseline, pools_for
from encoder.core import ORIENTATIONS, Core
from encoder.fits import Fit
from encoder.likelihood import CellModel, PerSpike
from encoder.locating import locate, relocate
from encoder.network import Encoder
from encoder.presets import Architecture
from encoder.recordings import Layout, RecordedTrials, Recording
from learning.datasets import Split
from learning.settings import Settings
from learning.training import Curve, train
from learning.weights import seeded
from simulation import storage

#: It is given the stage, the share of all the work that is done, and the encoder's curve so far.
Report = Callable[[str, float, Curve], None]
_BRIEF_EPOCHS = 2
_BASELINE = Settings(epochs=4, batch_size=2, learning_rate=0.01)
_BASELINE_STEPS = 400


@dataclass
class EncoderCourse:
    """It resumes from what is in `folder`."""

    folders: Sequence[Path]
    architecture: Architecture
    settings: Settings
    folder: Path
    report: Report
    device: str = "cpu"
    #: How many times to fit the cells, and find the eye from them, before the fit that is kept.
    eye_rounds: int = 0
    baselines: bool = True

    def __post_init__(self) -> None:
        self._curve: Curve = []
        self._spent = 0.0
        self._unplaced = [
            index
            for index, folder in enumerate(self.folders)
            if not np.isfinite(Layout.open(folder).places_px).all()
        ]
        self._rounds = max(self.eye_rounds, 1 if self._unplaced else 0)
        brief = self._rounds * _BRIEF_EPOCHS + self.eye_rounds
        self._total = self.settings.epochs + brief + 2 * self.baselines

    def needed_bytes(self) -> float:
        """An upper estimate."""
        needs, area = [], self.architecture.stride**2
        features = ORIENTATIONS * sum(self.architecture.filters[1:])
        for recording in map(Recording, self.folders):
            layout, frames = recording.layout, len(recording.responses(0)[0])
            pixels = math.prod(layout.frame_shape)
            frame = (
                pixels * (60 * features / area + 20 * layout.lags) + 24 * features * layout.cells
            )
            needs.append(self.settings.batch_size * frames * frame)
            if self.baselines:
                needs.append(600 * layout.cells * pixels / min(pools_for(recording)) ** 2)
            needs.append(frames * layout.cells * (4 * pixels / area + 6000) * bool(self.eye_rounds))
            searched = max(24 * layout.lags, 16 * features / area) * bool(self._unplaced)
            needs.append(layout.cells * pixels * searched)
        return float(600e6 + max(needs))

    def _stage(self, name: str, cost: float) -> Callable[[float], None]:
        """`cost` is in epochs of the encoder."""
        start, self._spent = self._spent, self._spent + cost
        return lambda done: self.report(name, (start + done * cost) / self._total, self._curve)

    def _learn(
        self,
        model: CellModel,
        recordings: Sequence[Recording],
        settings: Settings,
        checkpoint: str,
        report: Callable[[float, Curve], None],
    ) -> PerSpike:
        lesson = PerSpike(model, recordings, self.device)
        train(
            lesson, partial(RecordedTrials, recordings), settings, self.folder / checkpoint, report
        )
        return lesson

    def _track(self, lesson: PerSpike, encoder: Encoder, number: int) -> None:
        for index, recording in enumerate(lesson.recordings):
            name = f"Tracking the eye, round {number + 1} of {self.eye_rounds}"
            progress = self._stage(name, 1 / len(self.folders))
            if not (path := self.folder / f"gaze-{number}-{index}.npz").exists():
                paths = tracking.track(lesson, encoder, index, progress)
                storage.save_arrays(path, {str(trial): own for trial, own in enumerate(paths)})
            stored = storage.load_arrays(path)
            recording.gaze_px = [stored[str(trial)] for trial in range(len(stored))]

    def _orient(self, encoder: Encoder, recordings: Sequence[Recording], number: int) -> None:
        """A brief fit, from which to find where the eye pointed and where the cells look."""
        progress = self._stage(f"A brief fit, {number + 1} of {self._rounds}", _BRIEF_EPOCHS)
        brief = replace(self.settings, epochs=_BRIEF_EPOCHS, seed=self.settings.seed + number + 1)
        lesson = self._learn(
            encoder, recordings, brief, f"brief-{number}", lambda d, _: progress(d)
        )
        if self.eye_rounds:
            self._track(lesson, encoder, number)
        for index in self._unplaced:
            relocate(encoder, index, recordings[index])

    def _rivals(
        self, kind: str, pool: int, recording: Recording, layout: Layout, name: str, share: float
    ) -> np.ndarray:
        """Gains shaped (validation or test, rival, cell). `share` is of this kind's work."""
        cost = share * (1 + SQUARED[kind]) / 2
        progress = self._stage(f"Fitting the {kind.upper()} baseline", cost)
        if not (path := self.folder / f"{name}.npz").exists():
            numbers = recording.numbers(Split.TRAINING)
            spikes = torch.from_numpy(recording.tallies[0][numbers].sum(0))
            model = seeded(partial(Baseline, kind, layout, spikes, pool), self.settings.seed)
            enough = _BASELINE_STEPS * _BASELINE.batch_size // len(numbers)
            epochs = max(_BASELINE.epochs, min(enough, 3 * self.settings.epochs))
            settings = replace(_BASELINE, epochs=epochs)
            lesson = self._learn(model, [recording], settings, name, lambda d, _: progress(d))
            storage.save_arrays(
                path, {"gains": [*map(lesson.gains, (Split.VALIDATION, Split.TEST))]}
            )
        return storage.load_arrays(path)["gains"]

    def _baselines(
        self, encoder: Encoder, index: int, recording: Recording
    ) -> dict[str, np.ndarray]:
        """They look where the encoder does.

        A cell's GQM may also be an LN model, if validation finds no use for the squares.
        """
        places_px = encoder.readouts[index].places_px.cpu().numpy()
        layout, pools = replace(recording.layout, places_px=places_px), pools_for(recording)
        gains, rivals, share = {}, [], 1 / len(pools) / len(self.folders)
        for kind in SQUARED:
            rivals += [
                self._rivals(kind, pool, recording, layout, f"{kind}-{index}-{pool}", share)
                for pool in pools
            ]
            validation, test = np.concatenate(rivals, 1)
            gains[kind] = test[np.nan_to_num(validation).argmax(0), np.arange(test.shape[1])]
        return gains

    def fit(self) -> Fit:
        recordings = [Recording(folder) for folder in self.folders]
        layout = recordings[0].layout
        places_px = [
            locate(each) if index in self._unplaced else each.layout.places_px
            for index, each in enumerate(recordings)
        ]
        core = seeded(
            lambda: Core(self.architecture, layout.lags, bars=layout.frame_shape[0] == 1),
            self.settings.seed,
        )
        encoder = Encoder(core, places_px)
        for number in range(self._rounds):
            self._orient(encoder, recordings, number)

        progress = self._stage("Training the encoder", self.settings.epochs)

        def follow(done: float, curve: Curve) -> None:
            self._curve = curve
            progress(done)

        gains = {
            "encoder": self._learn(encoder, recordings, self.settings, "encoder", follow).gains(
                Split.TEST
            )
        }
        if self.baselines:
            found = [self._baselines(encoder, *each) for each in enumerate(recordings)]
            gains |= {kind: np.concatenate([own[kind] for own in found]) for kind in SQUARED}
        if self.eye_rounds:
            fair = np.concatenate([tracking.left_out(each.layout.cells) for each in recordings])
            gains = {model: np.where(fair, own, np.float32(np.nan)) for model, own in gains.items()}
        gazes = [np.concatenate(each.gaze_px) for each in recordings if each.gaze_px]
        return Fit(encoder.cpu(), gains, gazes)
