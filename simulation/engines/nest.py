"""The NEST engine: the same cells, wiring and currents in an independent simulator.

As in the published protocol, the network runs on from one trial to the next, so a trial depends
on those before it.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import numpy as np

from simulation import storage
from simulation.cortex.model import Cortex
from simulation.engines.base import Check, Engine, carry_on
from simulation.errors import EngineError
from simulation.memory import reserving
from simulation.parallel import core_count
from simulation.trials import Spikes, Trial

_BYTES_PER_SYNAPSE = 200


class NestCortex:
    """A cortex running in a NEST process, which ends with the `with` block."""

    def __init__(
        self, cortex: Cortex, driven_cells: int, *, seed: int, threads: int | None = None
    ) -> None:
        #: How long NEST spent stepping through the last run.
        self.seconds = 0.0
        with ExitStack() as stack:
            needed_bytes = _BYTES_PER_SYNAPSE * len(cortex.slots)
            stack.enter_context(reserving(needed_bytes, "This cortex, in NEST,"))
            self._folder = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="optoscribe-nest-"))
            )
            description = {**cortex.description(), "driven_cells": driven_cells}
            storage.save_folder(self._folder / "cortex", description, cortex.arrays())
            self._reader = stack.enter_context(ThreadPoolExecutor(1))
            arguments = (self._folder, threads or core_count(), seed)
            self.process = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-m", "simulation.engines.nest_process", *map(str, arguments)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stack.enter_context((self._folder / "log").open("wb")),
                    bufsize=0,
                    cwd=Path(__file__).parents[2],
                    env={**os.environ, "PYNEST_QUIET": "1"},
                )
            )
            stack.callback(self.process.kill)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, blank_ms: int, currents_pa: np.ndarray, check: Check = carry_on) -> Spikes:
        """As `WarmCortex.run`. The blank must be 1 ms or more."""
        assert self.process.stdin and self.process.stdout
        np.save(self._folder / "currents.npy", currents_pa)
        with suppress(BrokenPipeError):  # reported below, with the reason
            self.process.stdin.write(json.dumps({"blank_ms": blank_ms}).encode() + b"\n")
        answer = self._reader.submit(self.process.stdout.readline)
        while not wait([answer], timeout=0.5).done:
            check()
        if not answer.result():
            status = self.process.wait()
            log = (self._folder / "log").read_text(errors="replace").strip().splitlines()
            raise EngineError(f"NEST stopped with status {status}. {' '.join(log[-1:])}".strip())
        self.seconds = json.loads(answer.result())["seconds"]
        return Spikes(*np.load(self._folder / "spikes.npy"))


class NestEngine(Engine):
    def run(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[Spikes]:
        setup, cortex = self.setup, None
        with ExitStack() as stack:
            for trial in trials:
                currents_pa = setup.currents_pa(trial.pattern)
                if cortex is None:
                    cortex = stack.enter_context(
                        NestCortex(
                            setup.cortex, currents_pa.shape[1], seed=trial.key, threads=self.threads
                        )
                    )
                yield cortex.run(setup.spec.blank_ms, currents_pa, check)
