"""This process's client of the cluster."""

import shlex
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import dask
import dask_jobqueue
from distributed import Client, Future, KilledWorker, Security

from simulation.cluster.setting import BATCH_SYSTEMS, Cluster, configured
from simulation.errors import EngineError, InputError, UnavailableError

_CONNECT_S, _IDLE_S = 10, 60
_opening = threading.Lock()
_clients: list[Client] = []


def _secret_settings() -> dict[str, str]:
    """Whoever reaches a scheduler can run code through it, so ours talks only to its own jobs."""
    made = Security.temporary()
    settings = {"ca-file": made.tls_ca_file}
    for role in ("scheduler", "worker", "client"):
        settings |= {
            f"{role}.{part}": getattr(made, f"tls_{role}_{part}") for part in ("cert", "key")
        }
    return {f"distributed.comm.tls.{name}": value for name, value in settings.items()}


def batch_cluster(cluster: Cluster) -> Any:
    """Its jobs carry their keys in their scripts, so they need no disk of ours."""
    dask.config.set(secrets := _secret_settings())
    exports = [
        f"export DASK_{name.upper().replace('.', '__').replace('-', '_')}={shlex.quote(value)}"
        for name, value in secrets.items()
    ]
    options = {"processes": 1, **cluster.options}
    jobs, own = options.pop("jobs"), f"jobqueue.{cluster.where}"
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    scheduler |= dask.config.get(f"{own}.scheduler-options", None) or {}
    directives = [*(dask.config.get(f"{own}.job-extra-directives") or ())]
    if not (options.get("log_directory") or dask.config.get(f"{own}.log-directory")):
        directives = ["-o /dev/null", "-e /dev/null", *directives]  # and not into our folder
    try:
        made = getattr(dask_jobqueue, BATCH_SYSTEMS[cluster.where])(
            protocol="tls://",
            job_script_prologue=[*(dask.config.get(f"{own}.job-script-prologue") or ()), *exports],
            job_extra_directives=directives,
            scheduler_options=scheduler,
            **options,
        )
    except (TypeError, ValueError) as error:
        said = str(error).partition(". ")[0]
        raise InputError(f"dask-jobqueue refuses the cluster's options. {said}") from None
    made.adapt(minimum_jobs=0, maximum_jobs=jobs, interval="1s", wait_count=_IDLE_S)
    return made


@contextmanager
def connected() -> Iterator[Client]:
    """Within it, losing the scheduler is a reason to wait, and not a failure."""
    cluster = configured()
    assert cluster
    try:
        with _opening:
            if not _clients or _clients[0].status != "running":
                where = batch_cluster(cluster) if cluster.options else cluster.where
                _clients[:] = [Client(where, timeout=_CONNECT_S, set_as_default=False)]
        yield _clients[0]
    except (OSError, CancelledError) as error:
        raise UnavailableError(f"The cluster cannot be reached: {error}") from error


def result_of(future: Future[Any], while_waiting: Callable[[], None]) -> Any:
    # Dask's own timeout can end a wait with neither a result nor an error, on a busy machine.
    ended = threading.Event()
    future.add_done_callback(lambda _: ended.set())
    while not (future.done() or ended.wait(0.5)):
        while_waiting()
    try:
        return future.result()
    except KilledWorker as error:
        raise EngineError(
            "Several workers died on the same trials, perhaps for lack of memory."
        ) from error
