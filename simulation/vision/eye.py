"""Showing things to a setup's cortex."""

from collections.abc import Iterable, Iterator

import numpy as np

from simulation.engines.base import Engine, Progress
from simulation.trials import Spikes, Stream, Trial
from simulation.vision.films import Film, Grating, Scene
from simulation.vision.gaze import retina_of
from simulation.vision.retina import REACH_DEG


class Eye:
    """Each trial follows the setup's blank, on a grey screen."""

    def __init__(self, engine: Engine) -> None:
        retina_of(engine.setup)  # which refuses a setup that has none
        self.engine, self.setup = engine, engine.setup
        self.field_deg = self.setup.spec.field_deg

    def picture(self, picture: np.ndarray) -> Film:
        """It covers the field, for the length of the setup's trial."""
        return Film.covering(picture, self.setup.spec.trial_ms, self.field_deg)

    def grating(self, grating: Grating, duration_ms: int | None = None) -> Film:
        """It fills every cell's window."""
        duration_ms = self.setup.spec.trial_ms if duration_ms is None else duration_ms
        return grating.film(duration_ms, self.field_deg + 2 * REACH_DEG)

    def film_of(self, scene: Scene) -> Film:
        return self.grating(scene) if isinstance(scene, Grating) else self.picture(scene)

    def watch(
        self, films: Iterable[Film], trials: int = 1, *, seed: int, stream: Stream = "simulation"
    ) -> Iterator[Spikes]:
        """Each film's trials, in order."""
        return self.engine.run(
            Trial(None, seed, number, stream, film) for film in films for number in range(trials)
        )

    def rates_hz(
        self,
        pictures: np.ndarray,
        trials: int = 1,
        *,
        seed: int,
        stream: Stream = "simulation",
        progress: Progress = lambda _: None,
    ) -> np.ndarray:
        """Activity maps, shaped (picture, trial, row, column), for one picture or a stack."""
        films = [self.picture(each) for each in pictures.reshape(-1, *pictures.shape[-2:])]
        watched = self.watch(films, trials, seed=seed, stream=stream)
        return self.setup.stack_maps(watched, len(films), trials, progress)
