"""The CUDA engine: a batch of trials at once, over one copy of the wiring."""

from collections.abc import Generator, Iterable
from itertools import islice
from typing import Any

import numpy as np
from numba import config, cuda

from simulation.cortex.model import STEPS_PER_MS, most_spikes
from simulation.engines import cuda_kernel
from simulation.engines.base import Check, Engine, carry_on
from simulation.engines.native import WarmCortex
from simulation.engines.network import WARM_UP_MS, inbox_start
from simulation.errors import EngineError
from simulation.prosthesis.opsin import table_places
from simulation.setups import Setup
from simulation.trials import Spikes, Trial

_MOST_TRIALS = 32
# Threads per block, threads per spike, and most blocks per trial. Numba's simulator starts a
# Python thread for each, so it gets few; the kernels are right for any numbers.
_SIMULATED: bool = vars(config)["ENABLE_CUDASIM"]
_THREADS, _LANES, _BLOCKS = (4, 2, 1) if _SIMULATED else (256, 32, 128)


def _per_trial(array: np.ndarray, trials: int) -> Any:
    one, copies = cuda.to_device(array), cuda.device_array((trials, *array.shape), array.dtype)
    for trial in range(trials):
        copies[trial].copy_to_device(one)
    return copies


class CudaEngine(Engine):
    """Trials set out from the native engine's warm state, and draw the same noise."""

    def __init__(self, setup: Setup, batch: int | None = None) -> None:
        super().__init__(setup)
        self._warm = WarmCortex(setup.cortex)
        network = self._warm.network
        tables = (
            network.populations,
            network.constants,
            network.projections,
            network.row_starts,
            setup.opsin_table,
        )
        self._tables = [cuda.to_device(np.array(table)) for table in tables]
        self._synapses = [
            cuda.to_device(np.array(array)) for array in (network.slots, network.weights)
        ]
        self._flights = self._gather_flights()
        steps = setup.spec.trial_ms * STEPS_PER_MS
        self._most_spikes = most_spikes(setup.cortex.populations, steps)
        self._inbox_size = 2 * network.window * int(network.populations["stride"].sum())
        self.batch = batch or self._batch_that_fits()

    def _gather_flights(self) -> np.ndarray:
        network, state = self._warm.network, self._warm.state
        parts = [np.empty((0, cuda_kernel.FLIGHT_COLUMNS), np.int64)]
        for projection, count in zip(network.projections, state.flight_counts, strict=True):
            target = projection["target"]
            inbox = inbox_start(network.populations, target, projection["inhibits"], network.window)
            more = np.tile([inbox, network.populations[target]["stride"]], (count, 1))
            parts.append(np.hstack([state.flights[projection["first_flight"] :][:count], more]))
        return np.concatenate(parts)

    def _batch_that_fits(self) -> int:
        state = self._warm.state
        flights = 2 * self._warm.network.flight_capacity * cuda_kernel.FLIGHT_COLUMNS
        each = 8 * (flights + self._most_spikes + self._inbox_size) + sum(
            a.nbytes for a in state[:3]
        )
        free = cuda.current_context().get_memory_info().free
        if each > 0.8 * free:
            raise EngineError(
                f"A trial needs {each / 1e9:.1f} GB on the GPU, which has {free / 1e9:.1f} GB free."
            )
        return int(min(_MOST_TRIALS, 0.8 * free / each))

    def _run_batch(self, trials: list[Trial], check: Check) -> list[Spikes]:
        spec, count, cells = self.setup.spec, len(trials), self.setup.cortex.cell_count
        network, state = self._warm.network, self._warm.state
        keys = cuda.to_device(np.array([trial.key for trial in trials], np.uint64))
        places = cuda.to_device(
            np.array([table_places(self.setup.flux(trial.pattern)) for trial in trials])
        )
        own = [
            _per_trial(array, count) for array in (state.cells, state.last_spike, state.resources)
        ]
        inbox = _per_trial(np.zeros(self._inbox_size, np.int32), count)
        flights = cuda.device_array(
            (count, 2, max(network.flight_capacity, 1), cuda_kernel.FLIGHT_COLUMNS), np.int64
        )
        for index in range(count if len(self._flights) else 0):
            flights[index, 0, : len(self._flights)].copy_to_device(self._flights)
        counts = cuda.to_device(np.tile(np.array([len(self._flights), 0], np.int32), (count, 1)))
        spikes = cuda.device_array((count, self._most_spikes), np.int64)
        spike_counts = cuda.to_device(np.zeros(count, np.int32))

        shape = (_BLOCKS, count), _THREADS
        deliver, step_cells = cuda_kernel.deliver[shape], cuda_kernel.step_cells[shape]
        recorded_from = (WARM_UP_MS + spec.blank_ms) * STEPS_PER_MS
        windows = range(
            WARM_UP_MS * STEPS_PER_MS, recorded_from + spec.trial_ms * STEPS_PER_MS, network.window
        )
        for number, now in enumerate(windows):
            clock = (number % 2, now, network.window)
            deliver(*self._synapses, inbox, flights, counts, *clock, _LANES)
            step_cells(
                *self._tables,
                keys,
                places,
                *own,
                inbox,
                flights,
                counts,
                spikes,
                spike_counts,
                *clock,
                recorded_from,
            )
        check()

        results = []
        for index, length in enumerate(spike_counts.copy_to_host()):
            codes = spikes[index, : max(length, 1)].copy_to_host()[:length]
            step, cell = np.divmod(np.sort(codes), cells)
            results.append(Spikes(cell.astype(np.int32), step.astype(np.int32)))
        return results

    def run(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[Spikes]:
        waiting = iter(trials)
        while batch := list(islice(waiting, self.batch)):
            yield from self._run_batch(batch, check)
