"""The CUDA engine: a batch of trials at once, over one copy of the wiring."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import config, cuda

from simulation.cortex.model import STEPS_PER_MS, most_spikes
from simulation.engines import cuda_kernel
from simulation.engines.base import SteppedEngine
from simulation.engines.native import WarmCortex
from simulation.engines.network import WARM_UP_MS, inbox_start
from simulation.engines.runs import STRETCH_MS, Run, Stimulus
from simulation.errors import EngineError
from simulation.prosthesis.exposure import Lighting
from simulation.setups import Setup
from simulation.trials import Spikes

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


class CudaEngine(SteppedEngine):
    """Trials set out from the native engine's warm state, and draw the same noise."""

    def __init__(self, setup: Setup, batch: int | None = None) -> None:
        super().__init__(setup)
        self.warm = WarmCortex.of(setup.cortex)
        network = self.warm.network
        tables = (network.populations, network.constants, network.projections, network.row_starts)
        self.tables = [cuda.to_device(np.array(table)) for table in tables]
        self.synapses = [cuda.to_device(np.array(a)) for a in (network.slots, network.weights)]
        self.flights = self._gather_flights()
        self.most_spikes = most_spikes(setup.cortex.populations, STRETCH_MS * STEPS_PER_MS)
        self.inbox_size = 2 * network.window * int(network.populations["stride"].sum())
        self.batch = batch or min(_MOST_TRIALS, self._room_for(1))

    def _gather_flights(self) -> np.ndarray:
        network, state = self.warm.network, self.warm.state
        parts = [np.empty((0, cuda_kernel.FLIGHT_COLUMNS), np.int64)]
        for projection, count in zip(network.projections, state.flight_counts, strict=True):
            target = projection["target"]
            inbox = inbox_start(network.populations, target, projection["inhibits"], network.window)
            more = np.tile([inbox, network.populations[target]["stride"]], (count, 1))
            parts.append(np.hstack([state.flights[projection["first_flight"] :][:count], more]))
        return np.concatenate(parts)

    def _room_for(self, trials: int) -> int:
        """How many fit, if that many do."""
        flights = 2 * self.warm.network.flight_capacity * cuda_kernel.FLIGHT_COLUMNS
        currents = 2 * STRETCH_MS * self.setup.cortex.cell_count
        each = 8 * (flights + self.most_spikes + self.inbox_size + currents)
        each += sum(array.nbytes for array in self.warm.state[:3])
        free = cuda.current_context().get_memory_info().free
        if trials * each > 0.8 * free:
            raise EngineError(
                f"This needs {trials * each / 1e9:.1f} GB on the GPU, which has "
                f"{free / 1e9:.1f} GB free."
            )
        return int(min(0.8 * free / each, 2**15))

    def _start(self, keys: Sequence[int]) -> Run:
        if len(keys) > self.batch:
            self._room_for(len(keys))
        return CudaRun(self, keys)


class _Opsins:
    """Every trial's, on the GPU."""

    def __init__(self, setup: Setup, trials: int) -> None:
        self._lightings = [Lighting(setup.prosthesis) for _ in range(trials)]
        first = self._lightings[0]
        self._states, self._lit = _per_trial(first.first_states(), trials), set[int]()
        self._tables = cuda.to_device(first.constants), cuda.to_device(first.expression)
        self._opsins, self._cells = len(first.constants), len(first.expression)
        self._opened = cuda.device_array((trials, STRETCH_MS, 2, self._cells), np.float32)

    def advance(self, stimuli: Sequence[Stimulus]) -> Any:
        """What they open, or None while no trial has had light."""
        exposures = {
            trial: exposure
            for trial, (drives, frames, _) in enumerate(stimuli)
            if (exposure := self._lightings[trial].expose(drives, frames))
        }
        if not exposures:
            return None
        trials, duration_ms = len(stimuli), len(stimuli[0].frames)
        most = max(exposure.light.shape[1] for exposure in exposures.values())
        light = np.zeros((trials, self._opsins, most, 2, self._cells), np.float32)
        rows = np.zeros((trials, duration_ms + 1), np.int32)
        steps = np.zeros((trials, self._opsins, duration_ms), np.int32)
        for trial, exposure in exposures.items():
            light[trial, :, : exposure.light.shape[1]], rows[trial], steps[trial] = exposure
            if trial not in self._lit:
                self._states[trial].copy_to_device(self._lightings[trial].first_states())
        self._lit = set(exposures)
        cuda_kernel.step_opsins[(_BLOCKS, trials), _THREADS](
            *self._tables, self._states, *map(cuda.to_device, (light, rows, steps)), self._opened
        )
        return self._opened


class CudaRun(Run):
    def __init__(self, engine: CudaEngine, keys: Sequence[int]) -> None:
        super().__init__(engine.setup, keys)
        network, state, count = engine.warm.network, engine.warm.state, len(keys)
        flights = cuda.device_array(
            (count, 2, max(network.flight_capacity, 1), cuda_kernel.FLIGHT_COLUMNS), np.int64
        )
        for index in range(count if len(engine.flights) else 0):
            flights[index, 0, : len(engine.flights)].copy_to_device(engine.flights)
        self._in_flight = (
            _per_trial(np.zeros(engine.inbox_size, np.int32), count),
            flights,
            cuda.to_device(np.tile(np.array([len(engine.flights), 0], np.int32), (count, 1))),
        )
        self._own = (
            cuda.to_device(np.array(keys, np.uint64)),
            *(_per_trial(a, count) for a in (state.cells, state.last_spike, state.resources)),
        )
        self._spikes = cuda.device_array((count, engine.most_spikes), np.int64)
        self._unlit = _per_trial(np.zeros((STRETCH_MS, 2, 1), np.float32), count)
        self._unseen = _per_trial(np.zeros((STRETCH_MS, 1), np.float32), count)
        self._engine, self._opsins = engine, _Opsins(engine.setup, count)
        self._step_now, self._side = WARM_UP_MS * STEPS_PER_MS, 0
        for done_ms in range(0, blank_ms := engine.setup.spec.blank_ms, STRETCH_MS):
            self._launch(min(STRETCH_MS, blank_ms - done_ms))

    def _launch(
        self, duration_ms: int, lit: Any = None, seen_pa: Any = None, first_seen: int = 0
    ) -> Any:
        """One stretch. Return how many spikes each trial has listed."""
        engine, first, shape = self._engine, self._step_now, ((_BLOCKS, self.trials), _THREADS)
        window, listed = engine.warm.network.window, cuda.to_device(np.zeros(self.trials, np.int32))
        currents = self._unlit if lit is None else lit, self._unseen if seen_pa is None else seen_pa
        fixed = (*engine.tables, *self._own, *self._in_flight, self._spikes, listed, *currents)
        deliver, step_cells = cuda_kernel.deliver[shape], cuda_kernel.step_cells[shape]
        self._step_now += duration_ms * STEPS_PER_MS
        for now in range(first, self._step_now, window):
            deliver(*engine.synapses, *self._in_flight, self._side, now, window, _LANES)
            step_cells(*fixed, first_seen, first, self._side, now, window)
            self._side = 1 - self._side
        return listed

    def _stretch(self, stimuli: Sequence[Stimulus], from_ms: int) -> list[Spikes]:
        duration_ms, sights = len(stimuli[0].frames), [stimulus.sight for stimulus in stimuli]
        widest, seen_pa = max(sights, key=lambda sight: sight.currents_pa.shape[1]), None
        if cells := widest.currents_pa.shape[1]:
            held_pa = np.zeros((self.trials, duration_ms, cells), np.float32)
            for own_pa, sight in zip(held_pa, sights, strict=True):
                own_pa[:, : sight.currents_pa.shape[1]] = sight.currents_pa[sight.looks]
            seen_pa = cuda.to_device(held_pa)
        listed = self._launch(
            duration_ms, self._opsins.advance(stimuli), seen_pa, widest.first_cell
        )
        results = []
        for index, length in enumerate(listed.copy_to_host().tolist()):
            codes = self._spikes[index, : max(length, 1)].copy_to_host()[:length]
            step, cell = np.divmod(np.sort(codes), self.setup.cortex.cell_count)
            step += from_ms * STEPS_PER_MS
            results.append(Spikes(cell.astype(np.int32), step.astype(np.int32)))
        return results

    def _step(self, stimuli: Sequence[Stimulus]) -> list[Spikes]:
        stretches = zip(*(stimulus.stretches() for stimulus in stimuli), strict=True)
        parts = [
            self._stretch(own, self.now_ms + n * STRETCH_MS) for n, own in enumerate(stretches)
        ]
        return [Spikes.joined(own) for own in zip(*parts, strict=True)]
