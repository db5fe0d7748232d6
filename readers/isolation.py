"""Reading a file in a process of its own, where a crash or a bomb costs the site nothing."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing import forkserver
from multiprocessing.context import BaseContext

import psutil

from readers.contents import MAX_UNPACKED_BYTES
from simulation.errors import InputError

_MOST_SECONDS = 120
_MOST_BYTES = 4 * MAX_UNPACKED_BYTES
_PRELOADED = ("reading", "formats.matlab", "formats.nwb", "formats.tiff")
_SAFE_PATH, _starting = "PYTHONSAFEPATH", threading.Lock()


def _confine() -> None:
    if sys.platform == "linux":
        process = psutil.Process()
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + _MOST_BYTES,) * 2)
        signal.alarm(_MOST_SECONDS)


def _context() -> BaseContext:
    """Its server starts as `python -c`, which would import from the working folder."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([f"readers.{name}" for name in _PRELOADED])
    with _starting:
        before = os.environ.get(_SAFE_PATH, "")
        os.environ[_SAFE_PATH] = "1"
        try:
            forkserver.ensure_running()
        finally:
            os.environ[_SAFE_PATH] = before
    return context


def isolated[T](read: Callable[[], T]) -> T:
    with ProcessPoolExecutor(1, _context(), _confine) as pool:
        try:
            return pool.submit(read).result()
        except BrokenExecutor as error:
            raise InputError("The file is damaged: its reader crashed or hung.") from error
