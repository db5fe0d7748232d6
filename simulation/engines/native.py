"""The native engine: one trial per core, all over one copy of the wiring."""

import threading
from collections.abc import Generator, Iterable

import numpy as np

from simulation.cortex.model import STEPS_PER_MS, Cortex
from simulation.engines.base import Check, Engine, carry_on
from simulation.engines.native_kernel import advance
from simulation.engines.network import (
    WARM_UP_MS,
    State,
    aligned_zeros,
    cold_state,
    copy_state,
    flatten,
    most_spikes,
)
from simulation.parallel import in_threads
from simulation.setups import Setup
from simulation.trials import Spikes, Trial

_STRETCH_MS = 50  # per call of the kernel; bounds the buffer for spikes


def darkness(duration_ms: int) -> np.ndarray:
    return np.empty((duration_ms, 0), np.float32)


class WarmCortex:
    """A cortex past its start-up transient. Every run sets out from this same state."""

    def __init__(self, cortex: Cortex) -> None:
        self.network = flatten(cortex)
        self._stride = max(population.stride for population in cortex.populations)
        self._capacity = most_spikes(cortex.populations, _STRETCH_MS * STEPS_PER_MS)
        self._buffers = threading.local()
        cold = cold_state(cortex, self.network, np.random.default_rng(0))
        self.state = copy_state(self.network, cold)
        self._advance(self.state, 0, darkness(WARM_UP_MS), key=0)

    def _advance(
        self, state: State, start_ms: int, currents_pa: np.ndarray, key: int
    ) -> np.ndarray:
        if not hasattr(self._buffers, "spikes"):
            self._buffers.spikes = np.empty((self._capacity, 2), np.int32)
        spikes, stretches = self._buffers.spikes, [np.empty((0, 2), np.int32)]
        inbox = aligned_zeros((2, self.network.window * self._stride), np.int32)
        for ms in range(0, len(currents_pa), _STRETCH_MS):
            step, stretch = (start_ms + ms) * STEPS_PER_MS, currents_pa[ms : ms + _STRETCH_MS]
            count = advance(self.network, state, inbox, step, stretch, np.uint64(key), spikes)
            stretches.append(spikes[:count].copy())
        return np.concatenate(stretches)

    def run(self, blank_ms: int, currents_pa: np.ndarray, key: int) -> Spikes:
        """Run a blank, then record under `currents_pa`, shaped (ms, leading cell)."""
        state, start_ms = copy_state(self.network, self.state), WARM_UP_MS + blank_ms
        self._advance(state, WARM_UP_MS, darkness(blank_ms), key)
        spikes = self._advance(state, start_ms, np.ascontiguousarray(currents_pa, np.float32), key)
        return Spikes(spikes[:, 0].copy(), spikes[:, 1] - start_ms * STEPS_PER_MS)


class NativeEngine(Engine):
    def __init__(self, setup: Setup, threads: int | None = None) -> None:
        super().__init__(setup)
        self.threads = threads
        self.cortex = WarmCortex(setup.cortex)

    def _run_one(self, trial: Trial) -> Spikes:
        return self.cortex.run(
            self.setup.spec.blank_ms, self.setup.currents_pa(trial.pattern), trial.key
        )

    def run(
        self, trials: Iterable[Trial], check: Check = carry_on
    ) -> Generator[Spikes, None, None]:
        for spikes in in_threads(self._run_one, trials, self.threads):
            check()
            yield spikes
