"""Any engine, on the cluster. Its trials go out in chunks, and come back in order."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from distributed import Client, Future

from simulation.cluster import remote
from simulation.cluster.connection import connected, result_of
from simulation.cluster.setting import configured
from simulation.engines.base import Check, Engine, carry_on
from simulation.engines.registry import ENGINES
from simulation.setups import Setup
from simulation.trials import Spikes, Trial

#: Trials per task. A slow engine builds its network anew for each task.
_CHUNK, _SLOW_CHUNK = 4, 10
_AHEAD, _COUNT_EVERY_S = 3, 2.0


@lru_cache(maxsize=8)
def _hand_out(client: Client, setup: Setup) -> str:
    client.register_plugin(remote.Resident(setup))
    return remote.Resident.name_of(setup)


def _submit(client: Client, work: Callable[[Path, Check], Any]) -> Future[Any]:
    terms = remote.Terms.ours()
    future: Future[Any] = client.submit(remote.attempt, terms, work, pure=False, fifo_timeout=0)
    return future


def _collect(future: Future[Any], log: Path | None, while_waiting: Check) -> Any:
    outcome: remote.Reply = result_of(future, while_waiting)
    if log and outcome.log:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            file.write(outcome.log)
    if outcome.error:
        raise outcome.error
    return outcome.value


def call(work: Callable[[Path, Check], Any], log: Path | None, check: Check) -> Any:
    """Do one piece of work on any worker."""
    with connected() as client:
        return _collect(_submit(client, work), log, check)


class ClusterEngine(Engine):
    def __init__(self, setup: Setup, name: str, log: Path | None = None) -> None:
        super().__init__(setup)
        self.name, self.log = name, log
        self._threads, self._counted = 0, 0.0

    def logging_to(self, path: Path) -> ClusterEngine:
        return ClusterEngine(self.setup, self.name, path)

    def _window(self, client: Client) -> int:
        """How many tasks keep every worker busy, those that a batch system may add included."""
        if (cluster := configured()) and cluster.options:
            return int(_AHEAD * cluster.options["jobs"] * cluster.options["cores"])
        if time.monotonic() - self._counted > _COUNT_EVERY_S:
            self._threads, self._counted = sum(client.nthreads().values()), time.monotonic()
        return _AHEAD * max(self._threads, 2)

    def run(self, trials: Iterable[Trial], check: Check = carry_on) -> Generator[Spikes]:
        size, left = _SLOW_CHUNK if ENGINES[self.name].slow else _CHUNK, iter(trials)
        pending = deque[Future[Any]]()
        with connected() as client:
            simulate = partial(remote.simulate, _hand_out(client, self.setup), self.name)

            def top_up() -> None:
                check()
                while len(pending) < self._window(client) and (chunk := list(islice(left, size))):
                    pending.append(_submit(client, partial(simulate, chunk)))

            try:
                top_up()
                while pending:
                    yield from _collect(pending[0], self.log, top_up)
                    pending.popleft()
                    top_up()
            finally:
                for future in pending:
                    with suppress(OSError):
                        future.release()
