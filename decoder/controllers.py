"""Choosing the light while the cortex runs."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from simulation.engines.base import Engine
from simulation.light import Light
from simulation.sensors import Sensor
from simulation.trials import Spikes


class Controller(ABC):
    @abstractmethod
    def next_light(self, target_hz: np.ndarray, observations: Sequence[np.ndarray]) -> Light:
        """From one trial's observations so far, oldest first. It is asked again when that ends."""


def steer(
    engine: Engine,
    controller: Controller,
    target_hz: np.ndarray,
    keys: Iterable[int],
    sensor: Sensor | None = None,
    duration_ms: int | None = None,
) -> list[Spikes]:
    """One trial for each key, by default as long as the setup's."""
    run, duration_ms = engine.start(keys), duration_ms or engine.setup.spec.trial_ms
    observed: list[list[np.ndarray]] = [[] for _ in range(run.trials)]
    on_the_way, stretches = deque[tuple[int, list[np.ndarray]]](), []
    while (start_ms := run.now_ms) < duration_ms:
        while on_the_way and on_the_way[0][0] <= start_ms:
            for own, observation in zip(observed, on_the_way.popleft()[1], strict=True):
                own.append(observation)
        lights = [controller.next_light(target_hz, own) for own in observed]
        length_ms = min(duration_ms - start_ms, *(light.duration_ms for light in lights))
        stretches.append(spikes := run.advance(lights, duration_ms=length_ms))
        if sensor:
            seen = [sensor.observe(own, length_ms) for own in spikes]
            on_the_way.append((start_ms + sensor.delay_ms, seen))
    return [Spikes.joined(own) for own in zip(*stretches, strict=True)]
