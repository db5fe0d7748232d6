"""Showing things to a setup's cortex, in the native engine."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np

from simulation.cortex.model import STEPS_PER_MS
from simulation.engines.native import NativeEngine
from simulation.errors import InputError
from simulation.parallel import in_threads
from simulation.spec import UM_PER_DEGREE
from simulation.trials import Spikes, Stream, Trial
from simulation.vision.films import FRAME_MS, Film, Grating
from simulation.vision.retina import REACH_DEG, Retina

_LOOKS_AT_ONCE = 7


def _per_ms(currents_pa: np.ndarray, duration_ms: int) -> Iterator[np.ndarray]:
    for look in range(0, len(currents_pa), _LOOKS_AT_ONCE):
        held = np.repeat(currents_pa[look : look + _LOOKS_AT_ONCE], FRAME_MS, 0)
        yield held[: duration_ms - look * FRAME_MS]


class Eye:
    """Each trial follows the setup's blank, on a grey screen."""

    def __init__(self, engine: NativeEngine) -> None:
        self.engine, self.setup = engine, engine.setup
        if self.setup.mozaik_model is not None:
            raise InputError("This setup cannot see: its Mozaik model's retina was not imported.")
        cortex = self.setup.cortex
        on, off = cortex.cells["LGN_ON"], cortex.cells["LGN_OFF"]
        self._first_cell, relay = on.start, slice(on.start, off.stop)
        signs = np.where(np.arange(on.start, off.stop) < on.stop, 1, -1)
        self.retina = Retina(
            cortex.x_um[relay] / UM_PER_DEGREE, cortex.y_um[relay] / UM_PER_DEGREE, signs
        )
        self.field_deg = self.setup.spec.field_deg

    def picture(self, picture: np.ndarray) -> Film:
        """It covers the field, for the length of the setup's trial."""
        return Film.covering(picture, self.setup.spec.trial_ms, self.field_deg)

    def grating(self, grating: Grating, duration_ms: int | None = None) -> Film:
        """It fills every cell's window."""
        duration_ms = self.setup.spec.trial_ms if duration_ms is None else duration_ms
        return grating.film(duration_ms, self.field_deg + 2 * REACH_DEG)

    def watch(
        self, films: Iterable[Film], trials: int = 1, *, seed: int, stream: Stream = "simulation"
    ) -> Iterator[Spikes]:
        """Each film's trials, in order."""

        def presentations(film: Film) -> Iterator[tuple[Iterator[np.ndarray], int]]:
            currents_pa = self.retina.currents_pa(film)
            for number in range(trials):
                key = Trial(film.signature, seed, number, stream).key
                yield _per_ms(currents_pa, film.duration_ms), key

        def run(presentation: tuple[Iterator[np.ndarray], int]) -> Spikes:
            return self.engine.cortex.drive(
                self.setup.spec.blank_ms, *presentation, self._first_cell
            )

        return in_threads(run, chain.from_iterable(map(presentations, films)), self.engine.threads)

    def rates_hz(
        self,
        pictures: np.ndarray,
        trials: int = 1,
        *,
        seed: int,
        stream: Stream = "simulation",
        progress: Callable[[float], None] = lambda _: None,
    ) -> np.ndarray:
        """Activity maps, shaped (picture, trial, row, column), for one picture or a stack."""
        films = [self.picture(each) for each in pictures.reshape(-1, *pictures.shape[-2:])]
        watched = self.watch(films, trials, seed=seed, stream=stream)
        return self.setup.stack_maps(watched, len(films), trials, progress)

    def frame_rates_hz(self, film: Film, trials: int = 1, *, seed: int) -> np.ndarray:
        """The map while each frame is on the screen, shaped (frame, trial, row, column)."""
        count = len(film.frames)
        edges = np.linspace(0, film.duration_ms * STEPS_PER_MS, count + 1).round()
        maps = np.empty((count, trials, *self.setup.spec.grid.shape), np.float32)
        for trial, spikes in enumerate(self.watch([film], trials, seed=seed)):
            order = np.argsort(spikes.step)
            parts = np.split(spikes.cell[order], np.searchsorted(spikes.step[order], edges[1:-1]))
            for frame, (cells, steps) in enumerate(zip(parts, np.diff(edges), strict=True)):
                maps[frame, trial] = self.setup.activity_map(cells, steps / STEPS_PER_MS)
        return maps
