"""A cortex in NEST. This runs as its own process, since NEST has one global kernel.

Usage: FOLDER THREADS SEED. Each line on standard input asks for one run, whose currents and
conductances are in FOLDER. Each line on standard output says that its spikes are there, and
how long NEST took.
"""

import json
import os
import shutil
import sys
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np

from simulation import storage
from simulation.cortex.model import STEP_MS, Cortex, NoisyLif
from simulation.engines import nest_terms
from simulation.engines.network import WARM_UP_MS, start_potentials_mv

_STRETCH_MS = 50  # NEST holds the GIL while it runs, and we must notice being abandoned
_CONNECT_CHUNK = 2_000_000
_DEVICE_DELAY_MS = 0.5  # a shorter one would slow NEST, which synchronises at its shortest delay


class _Leaks:
    """NEST's neuron has no input for a conductance, so an opsin's is added to its leak.

    The leak also scales the exponential term, which a higher threshold undoes exactly. The current
    that the opsin would pass at rest is injected.
    """

    def __init__(self, cells: Any, cortex: Cortex) -> None:
        counts = [population.count for population in cortex.populations]
        self._leak_ns, self._threshold_mv, self._slope_mv, self.rest_mv = (
            np.repeat([getattr(p.neuron, name, 0) for p in cortex.populations], counts)[
                : len(cells)
            ]
            for name in ("leak_ns", "threshold_mv", "slope_mv", "rest_mv")
        )
        self._cells, self.added_ns = cells, np.zeros(len(cells), np.float32)

    def add(self, conductances_ns: np.ndarray) -> None:
        changed = np.flatnonzero(conductances_ns != self.added_ns)
        leak_ns, self.added_ns = self._leak_ns + conductances_ns, conductances_ns
        threshold_mv = self._threshold_mv + self._slope_mv * np.log(leak_ns / self._leak_ns)
        self._cells[changed.tolist()].set(
            g_L=leak_ns[changed].tolist(), V_th=threshold_mv[changed].tolist()
        )


class _Network:
    """A cell's NEST id is its number plus one."""

    def __init__(self, nest: Any, cortex: Cortex, threads: int, seed: int) -> None:
        self.nest, self.cortex, self.now_ms = nest, cortex, 0
        nest.set(resolution=STEP_MS, local_num_threads=threads, rng_seed=seed % (2**31 - 1) + 1)
        groups = []
        for population in cortex.populations:
            model, parameters = nest_terms.neuron(population.neuron)
            groups.append(nest.Create(model, population.count, parameters))
        self.cells = sum(groups[1:], groups[0])
        self.cells.V_m = start_potentials_mv(cortex, np.random.default_rng(seed)).tolist()
        for population, group in zip(cortex.populations, groups, strict=True):
            if isinstance(population.neuron, NoisyLif) and population.neuron.noise_pa:
                # One generator gives each of its targets a noise of its own.
                noise = nest.Create(
                    "noise_generator", params={"std": population.neuron.noise_pa, "dt": STEP_MS}
                )
                nest.Connect(noise, group, syn_spec={"delay": _DEVICE_DELAY_MS})
        for index in range(len(cortex.projections)):
            self._connect(index)
        self.recorder = nest.Create("spike_recorder", params={"time_in_steps": True})
        nest.Connect(self.cells, self.recorder)
        self.sources: Any = None
        self.leaks: _Leaks

    def _connect(self, index: int) -> None:
        projection, name = self.cortex.projections[index], f"projection_{index}"
        self.nest.CopyModel("tsodyks_synapse", name, nest_terms.depression(projection))
        synapses = nest_terms.synapses(self.cortex, index)
        first_source, first_target = (
            self.cortex.cells[p].start + 1 for p in (projection.source, projection.target)
        )
        for start in range(0, len(synapses.source), _CONNECT_CHUNK):
            source, target, steps, weight_ns = (
                part[start : start + _CONNECT_CHUNK] for part in synapses
            )
            self.nest.Connect(
                source.astype(np.int64) + first_source,
                target.astype(np.int64) + first_target,
                "one_to_one",
                {
                    "synapse_model": name,
                    "weight": weight_ns,
                    "delay": steps * STEP_MS,
                },
            )

    def add_current_sources(self, count: int) -> None:
        if count:
            self.leaks = _Leaks(self.cells[:count], self.cortex)
            self.sources = self.nest.Create("step_current_generator", count)
            self.nest.Connect(
                self.sources, self.cells[:count], "one_to_one", {"delay": _DEVICE_DELAY_MS}
            )

    def advance(self, duration_ms: int) -> float:
        """Return the seconds spent stepping, which leaves out NEST's preparation."""
        with self.nest.RunManager():
            started = time.perf_counter()
            for done_ms in range(0, duration_ms, _STRETCH_MS):
                self.nest.Run(float(min(_STRETCH_MS, duration_ms - done_ms)))
            seconds = time.perf_counter() - started
        self.now_ms += duration_ms
        return seconds

    def run(self, opened: np.ndarray) -> tuple[np.ndarray, float]:
        """Run a millisecond for each row of an `Opened`, which holds from that millisecond's end.

        Return the spikes, as rows of cells and of steps since NEST began, and the seconds spent.
        """
        currents_pa, conductances_ns = opened.swapaxes(0, 1)
        if currents_pa.size:
            currents_pa = currents_pa - conductances_ns * self.leaks.rest_mv
            changes = np.flatnonzero(np.r_[True, np.diff(currents_pa, axis=0).any(1)])
            times_ms = self.now_ms + 1 + changes - _DEVICE_DELAY_MS
            levels = currents_pa[changes].T.astype(float)
            self.sources.set(
                [{"amplitude_times": times_ms, "amplitude_values": own} for own in levels]
            )
        self.recorder.n_events = 0
        seconds, done_ms = 0.0, 0
        for ms, own_ns in enumerate(conductances_ns if currents_pa.size else (), 1):
            if not np.array_equal(own_ns, self.leaks.added_ns):
                seconds, done_ms = seconds + self.advance(ms - done_ms), ms
                self.leaks.add(own_ns)
        seconds += self.advance(len(opened) - done_ms)
        events = self.recorder.events
        cell, step = np.array(events["senders"]) - 1, np.array(events["times"]) - 1
        return np.stack([cell, step])[:, np.lexsort((cell, step))].astype(np.int32), seconds


def _listen(requests: threading.Semaphore, folder: Path) -> None:
    for _ in sys.stdin:
        requests.release()
    shutil.rmtree(folder, ignore_errors=True)  # our parent has died, and cannot
    os._exit(0)


def main() -> None:
    folder, (threads, seed) = Path(sys.argv[1]), map(int, sys.argv[2:])
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever NEST prints goes to the log
    requests = threading.Semaphore(0)
    threading.Thread(target=_listen, args=(requests, folder), daemon=True).start()
    import nest

    nest.verbosity = nest.VerbosityLevel.ERROR
    description, arrays = storage.load_folder(folder / "cortex")
    network = _Network(nest, Cortex.restore(description, arrays), threads, seed)
    network.add_current_sources(description["driven_cells"])
    network.advance(WARM_UP_MS)
    while requests.acquire():
        spikes, seconds = network.run(np.load(folder / "opened.npy"))
        np.save(folder / "spikes.npy", spikes)
        print(json.dumps({"seconds": seconds}), file=answers)


if __name__ == "__main__":
    main()
