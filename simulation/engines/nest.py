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
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from simulation import storage
from simulation.cortex.model import STEPS_PER_MS, Cortex
from simulation.engines.base import Check, Engine, carry_on
from simulation.engines.network import WARM_UP_MS
from simulation.engines.runs import stimuli_of
from simulation.errors import EngineError, InputError
from simulation.memory import reserving
from simulation.parallel import core_count
from simulation.prosthesis.exposure import Opened, Photocurrents
from simulation.trials import Spikes, Trial

_BYTES_PER_SYNAPSE = 200
_REQUEST_MS = 500  # of currents at a time, so that a long film takes no more memory


class NestCortex:
    """A cortex running in a NEST process, which ends with the `with` block."""

    def __init__(
        self, cortex: Cortex, driven_cells: int, *, seed: int, threads: int | None = None
    ) -> None:
        #: How long NEST spent stepping through the last run.
        self.seconds = 0.0
        self._driven_cells, self._now_ms = driven_cells, WARM_UP_MS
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

    def _ask(self, opened: np.ndarray, check: Check) -> np.ndarray:
        assert self.process.stdin and self.process.stdout
        np.save(self._folder / "opened.npy", opened)
        with suppress(BrokenPipeError):  # reported below, with the reason
            self.process.stdin.write(b"\n")
        answer = self._reader.submit(self.process.stdout.readline)
        while not wait([answer], timeout=0.5).done:
            check()
        if not answer.result():
            status = self.process.wait()
            log = (self._folder / "log").read_text(errors="replace").strip().splitlines()
            raise EngineError(f"NEST stopped with status {status}. {' '.join(log[-1:])}".strip())
        self.seconds += json.loads(answer.result())["seconds"]
        return np.asarray(np.load(self._folder / "spikes.npy"))

    def drive(self, blank_ms: int, parts: Iterable[Opened], check: Check = carry_on) -> Spikes:
        """Run a blank of 1 ms or more, then record under each part in turn."""
        # NEST must be given each current a millisecond ahead, so the blank is one row short.
        blank, end = Opened.none(blank_ms - 1), Opened.none(1)
        waiting, answers, first_ms, self.seconds = [], [], self._now_ms + blank_ms, 0.0
        for part in chain([blank], parts, [end]):
            waiting.append(np.stack(part.of_cells(self._driven_cells), 1))
            if (duration_ms := sum(map(len, waiting))) >= _REQUEST_MS or part is end:
                answers.append(self._ask(np.concatenate(waiting), check))
                waiting, self._now_ms = [], self._now_ms + duration_ms
                check()
        cell, step = np.concatenate(answers, 1)
        step -= first_ms * STEPS_PER_MS
        return Spikes(cell[step >= 0], step[step >= 0])

    def run(self, blank_ms: int, currents_pa: np.ndarray, check: Check = carry_on) -> Spikes:
        """As `WarmCortex.run`."""
        return self.drive(blank_ms, [Opened.of_currents(currents_pa)], check)


class NestEngine(Engine):
    def run(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[Spikes]:
        setup, cortex = self.setup, None
        with ExitStack() as stack:
            for key, stimulus in stimuli_of(setup, trials):
                if stimulus.sight.currents_pa.size:
                    raise InputError("NEST plays light, but has no eye. Use native or cuda.")
                if cortex is None:
                    driven = setup.prosthesis.cell_count
                    cortex = stack.enter_context(
                        NestCortex(setup.cortex, driven, seed=key, threads=self.threads)
                    )
                opsins = Photocurrents(setup.prosthesis)
                parts = (opsins.advance(s.drives, s.frames) for s in stimulus.stretches())
                yield cortex.drive(setup.spec.blank_ms, parts, check)
