"""The native engine: one trial per core, all over one copy of the wiring."""

import threading
from collections.abc import Generator, Iterable

import numpy as np

from simulation.cortex.model import STEPS_PER_MS, Cortex, most_spikes
from simulation.engines.base import Check, Engine, carry_on
from simulation.engines.native_kernel import advance
from simulation.engines.network import (
    WARM_UP_MS,
    State,
    aligned_zeros,
    cold_state,
    copy_state,
    flatten,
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
        self._advance(self.state, 0, [darkness(WARM_UP_MS)], key=0)

    def _advance(
        self, state: State, ms: int, parts_pa: Iterable[np.ndarray], key: int, first_driven: int = 0
    ) -> np.ndarray:
        if not hasattr(self._buffers, "spikes"):
            self._buffers.spikes = np.empty((self._capacity, 2), np.int32)
        spikes, fired = self._buffers.spikes, [np.empty((0, 2), np.int32)]
        inbox = aligned_zeros((2, self.network.window * self._stride), np.int32)
        for part_pa in parts_pa:
            for start in range(0, len(part_pa), _STRETCH_MS):
                stretch = np.ascontiguousarray(part_pa[start : start + _STRETCH_MS], np.float32)
                count = advance(
                    self.network, state, inbox, ms * STEPS_PER_MS,
                    stretch, first_driven, np.uint64(key), spikes,
                )  # fmt: skip
                fired.append(spikes[:count].copy())
                ms += len(stretch)
        return np.concatenate(fired)

    def drive(
        self, blank_ms: int, parts_pa: Iterable[np.ndarray], key: int, first_driven: int
    ) -> Spikes:
        """Run a blank, then record under each part's currents in turn.

        They are shaped (ms, cell), for the cells from `first_driven`, the first of a population.
        """
        state, start_ms = copy_state(self.network, self.state), WARM_UP_MS + blank_ms
        self._advance(state, WARM_UP_MS, [darkness(blank_ms)], key)
        spikes = self._advance(state, start_ms, parts_pa, key, first_driven)
        return Spikes(spikes[:, 0].copy(), spikes[:, 1] - start_ms * STEPS_PER_MS)

    def run(self, blank_ms: int, currents_pa: np.ndarray, key: int) -> Spikes:
        """The same, for one array of the leading cells' currents."""
        return self.drive(blank_ms, [currents_pa], key, 0)


class NativeEngine(Engine):
    def __init__(self, setup: Setup, threads: int | None = None) -> None:
        super().__init__(setup, threads)
        self.cortex = WarmCortex(setup.cortex)

    def _run_one(self, trial: Trial) -> Spikes:
        return self.cortex.run(
            self.setup.spec.blank_ms, self.setup.currents_pa(trial.pattern), trial.key
        )

    def run(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[Spikes]:
        for spikes in in_threads(self._run_one, trials, self.threads):
            check()
            yield spikes
