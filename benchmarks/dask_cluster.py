"""A real scheduler and worker processes on loopback."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from distributed import Client

from benchmarks.site import wait_for


class Running(NamedTuple):
    address: str
    workers: list[subprocess.Popen[bytes]]


@contextmanager
def dask_cluster(workers: int = 2) -> Iterator[Running]:
    """The workers know of no home and no database."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        own = {k: v for k, v in os.environ.items() if not k.startswith(("OPTOSCRIBE", "DATABASE"))}

        def start(*arguments: str) -> subprocess.Popen[bytes]:
            quiet = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
            command = [sys.executable, "-m", "dask", *arguments, *quiet]
            process = subprocess.Popen(command, cwd=folder, env=own, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--scheduler-file", str(file := folder / "at.json"))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = ("--nthreads", "1", "--no-nanny", "--memory-limit", "0")
        started = [start("worker", address, *options) for _ in range(workers)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        yield Running(address, started)
