"""Reading a file in a process of its own, where a crash or a bomb costs the site nothing."""

import multiprocessing
import signal
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import TypeVar

import psutil

from backend.targets.formats.contents import MAX_UNPACKED_BYTES
from simulation.errors import InputError

T = TypeVar("T")
_MOST_SECONDS = 120
_MOST_BYTES = 4 * MAX_UNPACKED_BYTES
_PRELOADED = ("reading", "formats.matlab", "formats.nwb", "formats.tiff")


def _confine() -> None:
    if sys.platform == "linux":
        process = psutil.Process()
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + _MOST_BYTES,) * 2)
        signal.alarm(_MOST_SECONDS)


def isolated(read: Callable[[], T]) -> T:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([f"backend.targets.{name}" for name in _PRELOADED])
    with ProcessPoolExecutor(1, context, _confine) as pool:
        try:
            return pool.submit(read).result()
        except BrokenExecutor as error:
            raise InputError("The file is damaged: its reader crashed or hung.") from error
