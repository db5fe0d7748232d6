"""Training each kind of decoder, from stored datasets to the contents of its file."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from decoder.amortisation import Amortisation, Specialisation
from decoder.calibration import Calibration
from decoder.forward import ForwardModel
from decoder.instant import Instant
from decoder.optimised import Optimised
from decoder.presets import ThesisSettings
from decoder.thesis import decoders
from decoder.thesis.lesson import Reconstruction, weight_count
from decoder.unet import UNet
from learning.datasets import Pairs, Split, Stream
from learning.files import Contents
from learning.settings import Settings
from learning.training import Lesson, Report, evaluate, train
from learning.weights import seeded
from simulation.setups import Setup

_BYTES_PER_WEIGHT = 16  # itself, its gradient and Adam's two moments
_BYTES_PER_PIXEL = 2500  # of one pair's activations and their gradients
_BASE_BYTES = 400e6


class Fitted(NamedTuple):
    contents: Contents
    #: Of the validation and test splits, where the datasets have them.
    scores: dict[str, dict[str, float]]


def training_bytes(kind: str, settings: Settings, map_side: int, picture_side: int) -> float:
    """An estimate of the memory that training takes, whatever the number of pairs."""
    is_thesis = isinstance(settings, ThesisSettings)
    weights = weight_count(kind, map_side, picture_side) if is_thesis else 0
    pixels = settings.batch_size * max(map_side, picture_side) ** 2
    return _BASE_BYTES + _BYTES_PER_WEIGHT * weights + _BYTES_PER_PIXEL * pixels


@dataclass(frozen=True)
class Course:
    """What to train on, and how. A course resumes from the checkpoint in its `folder`."""

    datasets: Sequence[Path]
    settings: Settings
    folder: Path
    report: Report
    device: str = "cpu"

    def _follow(self, lesson: Lesson[Pairs]) -> dict[str, dict[str, float]]:
        train(lesson, partial(Stream, self.datasets), self.settings, self.folder, self.report)
        return {
            split.name.lower(): scores
            for split in (Split.VALIDATION, Split.TEST)
            if (scores := evaluate(lesson, Stream(self.datasets, split)))
        }

    def thesis(self, kind: str) -> Fitted:
        assert isinstance(self.settings, ThesisSettings)
        preprocessing = decoders.Preprocessing.measure(Stream(self.datasets))
        lesson = Reconstruction(kind, preprocessing, self.settings, self.device)
        scores = self._follow(lesson)
        return Fitted(decoders.contents(lesson.network, preprocessing), scores)

    def optimised(
        self, setup: Setup, previous: Optimised | None = None, warm_start: Instant | None = None
    ) -> Fitted:
        """`previous` is continued from, and left as it is."""
        model = seeded(lambda: ForwardModel(setup), self.settings.seed)
        if previous:
            model.load_state_dict(previous.model.state_dict())
        scores = self._follow(Calibration(model, self.device))
        return Fitted(Optimised(setup, model, warm_start).contents(), scores)

    def instant(self, teacher: Optimised) -> Fitted:
        network = seeded(lambda: UNet(teacher.setup), self.settings.seed)
        scores = self._follow(Amortisation(teacher, network, self.device))
        return Fitted(Instant(teacher.setup, network).contents(), scores)

    def specialised(
        self, teacher: Optimised, general: Instant, predict: Callable[[np.ndarray], np.ndarray]
    ) -> Fitted:
        """An `instant` for what `predict` makes of the datasets' pictures."""
        network = deepcopy(general.network)
        scores = self._follow(Specialisation(teacher, network, self.device, predict))
        return Fitted(Instant(teacher.setup, network).contents(), scores)
