"""What runs on a worker. It needs no database, and no file of the site's."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from distributed import WorkerPlugin, get_worker

from simulation.engines.base import Check, Engine
from simulation.engines.registry import ENGINES
from simulation.errors import EngineError, UnavailableError
from simulation.mozaik import installation
from simulation.setups import Setup
from simulation.trials import Spikes, Trial

_making = threading.Lock()


class Terms(NamedTuple):
    """What the site and its workers must agree on."""

    release: str
    mozaik_python: str

    @classmethod
    def ours(cls) -> Terms:
        return cls(version("optoscribe"), os.environ.get(installation.VARIABLE, ""))


class Reply(NamedTuple):
    value: Any
    log: str
    error: Exception | None = None


class Resident(WorkerPlugin):
    """A setup. The scheduler gives it to each worker once, and to any that joins later."""

    idempotent = True

    def __init__(self, setup: Setup) -> None:
        self.name, self._setup, self._engines = self.name_of(setup), setup, dict[str, Engine]()

    @staticmethod
    def name_of(setup: Setup) -> str:
        return f"optoscribe-{setup.fingerprint}"

    def engine(self, name: str) -> Engine:
        with _making:
            if name not in self._engines:
                if obstacle := ENGINES[name].obstacle():
                    raise EngineError(obstacle)
                self._engines[name] = ENGINES[name].create(self._setup, threads=1)
            return self._engines[name]


@contextmanager
def _task(terms: Terms) -> Iterator[tuple[Path, Check]]:
    """A log's path, and a check that raises once nobody waits for the task."""
    if (release := Terms.ours().release) != terms.release:
        raise EngineError(f"A worker has Optoscribe {release}, and the site {terms.release}.")
    if terms.mozaik_python:
        os.environ.setdefault(installation.VARIABLE, terms.mozaik_python)
    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]

    def check() -> None:
        if state.state == "cancelled":
            raise EngineError("It was cancelled.")

    with tempfile.TemporaryDirectory(prefix="optoscribe-task-") as folder:
        (log := Path(folder, "log")).touch()
        yield log, check


def attempt(terms: Terms, work: Callable[[Path, Check], Any]) -> Reply:
    """A failure comes back with its log. Short of memory, it waits for the worker's other tasks."""
    with _task(terms) as (log, check):
        while True:
            try:
                return Reply(work(log, check), log.read_text(errors="replace"))
            except UnavailableError:
                check()
                time.sleep(1)
            except EngineError as error:
                return Reply(None, log.read_text(errors="replace"), error)


def simulate(
    resident: str, engine: str, trials: list[Trial], log: Path, check: Check
) -> list[Spikes]:
    found = get_worker().plugins[resident]
    assert isinstance(found, Resident)
    return list(found.engine(engine).logging_to(log).run(trials, check))
