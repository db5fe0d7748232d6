"""The native engine: one trial per core, all over one copy of the wiring."""

import threading
from collections.abc import Generator, Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from simulation.cortex.model import STEPS_PER_MS, Cortex, most_spikes
from simulation.engines.base import Check, SteppedEngine, carry_on
from simulation.engines.native_kernel import advance
from simulation.engines.network import (
    WARM_UP_MS,
    State,
    aligned_zeros,
    cold_state,
    copy_state,
    flatten,
)
from simulation.engines.runs import STRETCH_MS, Run, Stimulus, stimuli_of
from simulation.parallel import core_count, in_threads
from simulation.prosthesis.exposure import Opened, Photocurrents
from simulation.setups import Setup
from simulation.trials import Spikes, Trial
from simulation.vision.gaze import Sight

_NOTHING_SEEN = Sight(np.empty((1, 0), np.float32), np.zeros(STRETCH_MS, np.int64))


def darkness(duration_ms: int) -> np.ndarray:
    return np.empty((duration_ms, 0), np.float32)


class WarmCortex:
    """A cortex past its start-up transient. Every run sets out from this same state."""

    def __init__(self, cortex: Cortex) -> None:
        self.network = flatten(cortex)
        self._capacity = most_spikes(cortex.populations, STRETCH_MS * STEPS_PER_MS)
        self._buffers = threading.local()
        cold = cold_state(cortex, self.network, np.random.default_rng(0))
        self.state: State = LiveCortex(self, cold, 0, WARM_UP_MS, key=0).state

    @staticmethod
    def of(cortex: Cortex) -> WarmCortex:
        """The one that all setups on that cortex share."""
        if cortex not in _warm:
            _warm[cortex] = WarmCortex(cortex)
        return _warm[cortex]

    def spike_buffer(self) -> np.ndarray:
        """This thread's, with room for one stretch."""
        if not hasattr(self._buffers, "spikes"):
            self._buffers.spikes = np.empty((self._capacity, 2), np.int32)
        return np.asarray(self._buffers.spikes)

    def begin(self, blank_ms: int, key: int) -> LiveCortex:
        return LiveCortex(self, self.state, WARM_UP_MS, blank_ms, key)

    def run(self, blank_ms: int, currents_pa: np.ndarray, key: int) -> Spikes:
        """Run a blank, then record under currents for the leading cells, shaped (ms, cell)."""
        return self.begin(blank_ms, key).drive(currents_pa)


_warm = WeakKeyDictionary[Cortex, WarmCortex]()


class LiveCortex:
    """One trial's cells and synapses, after a blank that sets out from a copy of `state`."""

    def __init__(self, warm: WarmCortex, state: State, ms: int, blank_ms: int, key: int) -> None:
        self._warm, self._key, self._ms = warm, np.uint64(key), ms
        self._first_step = (ms + blank_ms) * STEPS_PER_MS
        self.state = copy_state(network := warm.network, state)
        stride = int(network.populations["stride"].max())
        self._inbox = aligned_zeros((2, network.window * stride), np.int32)
        if blank_ms:
            self.drive(darkness(blank_ms))

    def advance(self, opened: Opened, sight: Sight = _NOTHING_SEEN) -> Spikes:
        """One stretch at most. A cell that a current has reached must be given one from then on."""
        spikes = self._warm.spike_buffer()
        count = advance(
            self._warm.network, self.state, self._inbox, self._ms * STEPS_PER_MS,
            opened.pa, opened.ns, *sight, self._key, spikes,
        )  # fmt: skip
        self._ms += len(opened.pa)
        return Spikes(spikes[:count, 0].copy(), spikes[:count, 1] - self._first_step)

    def drive(self, currents_pa: np.ndarray) -> Spikes:
        parts = np.split(currents_pa, range(STRETCH_MS, len(currents_pa), STRETCH_MS))
        return Spikes.joined([self.advance(Opened.of_currents(p)) for p in parts])


class _LiveTrial:
    def __init__(self, setup: Setup, key: int) -> None:
        self._cortex = WarmCortex.of(setup.cortex).begin(setup.spec.blank_ms, key)
        self._opsins = Photocurrents(setup.prosthesis)

    def give(self, stimulus: Stimulus) -> Spikes:
        return Spikes.joined(
            [
                self._cortex.advance(self._opsins.advance(drives, frames), sight)
                for drives, frames, sight in stimulus.stretches()
            ]
        )


class NativeRun(Run):
    def __init__(self, setup: Setup, keys: Sequence[int], threads: int) -> None:
        super().__init__(setup, keys)
        self._threads = min(threads, len(keys))
        self._trials = list(in_threads(lambda key: _LiveTrial(setup, key), keys, self._threads))

    def _step(self, stimuli: Sequence[Stimulus]) -> list[Spikes]:
        pairs = zip(self._trials, stimuli, strict=True)
        return list(in_threads(lambda pair: pair[0].give(pair[1]), pairs, self._threads))


class NativeEngine(SteppedEngine):
    def __init__(self, setup: Setup, threads: int | None = None) -> None:
        super().__init__(setup, threads)
        self.cortex, self.batch = WarmCortex.of(setup.cortex), threads or core_count()

    def _start(self, keys: Sequence[int]) -> Run:
        return NativeRun(self.setup, keys, self.batch)

    def run(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[Spikes]:
        """Without batches, no core waits for another."""
        for spikes in in_threads(
            lambda own: _LiveTrial(self.setup, own[0]).give(own[1]),
            stimuli_of(self.setup, trials),
            self.threads,
        ):
            check()
            yield spikes
