"""Refusing work that would not fit, or putting it off, before any memory is spent."""

import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
import psutil
from filelock import FileLock

from simulation.errors import InputError, UnavailableError

_GROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _bounds() -> Iterator[tuple[float, float]]:
    """Total and free bytes: the machine's, and those of each container or batch job around us."""
    machine = psutil.virtual_memory()
    yield machine.total, machine.available
    with suppress(OSError):
        own = Path(_MEMBERSHIP.read_text().rpartition("0::/")[2].strip())
        for group in (_GROUPS / each for each in (own, *own.parents)):
            if (file := group / "memory.max").exists() and (
                most := file.read_text().strip()
            ) != "max":
                use = dict(
                    line.split() for line in (group / "memory.stat").read_text().splitlines()
                )
                yield int(most), int(most) - int(use["anon"]) - int(use["shmem"])


def _ledger() -> Path:
    return platformdirs.user_cache_path("optoscribe") / "memory" / socket.gethostname()


def _resident(process: psutil.Process) -> int:
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))


def _promised() -> float:
    """What this machine's work has reserved, and not taken yet."""
    total = 0.0
    for entry in _ledger().glob("*.promise"):
        pid, born, before, needed, _ = entry.stem.split("-")
        try:
            if int((process := psutil.Process(int(pid))).create_time()) != int(born):
                raise psutil.NoSuchProcess(int(pid))
            total += min(max(int(before) + int(needed) - _resident(process), 0), int(needed))
        except psutil.Error:
            entry.unlink(missing_ok=True)
    return total


def free_bytes() -> float:
    return max(min(free for _, free in _bounds()) - _promised(), 0)


def _said(what: str, needed_bytes: float, there_bytes: float) -> str:
    return (
        f"{what} needs about {needed_bytes / 1e9:.1f} GB of memory, and this machine has "
        f"{there_bytes / 1e9:.1f} GB"
    )


def require_capacity(needed_bytes: float, what: str, gpu_bytes: float | None = None) -> None:
    """For work that can wait until the memory is free."""
    if needed_bytes > (total := gpu_bytes or min(total for total, _ in _bounds())):
        raise InputError(f"{_said(what, needed_bytes, total)} in all.")


def require_memory(needed_bytes: float, what: str) -> None:
    require_capacity(needed_bytes, what)
    if needed_bytes > (free := free_bytes()):
        raise UnavailableError(f"{_said(what, needed_bytes, free)} free.")


@contextmanager
def reserving(needed_bytes: float, what: str) -> Iterator[None]:
    """Two pieces of work that start together must not count on the same free memory."""
    process = psutil.Process()
    with FileLock(_ledger() / "lock"):
        require_memory(needed_bytes, what)
        facts = process.pid, process.create_time(), _resident(process), needed_bytes
        name = "-".join([*(str(int(fact)) for fact in facts), uuid.uuid4().hex])
        (promise := _ledger() / f"{name}.promise").touch()
    try:
        yield
    finally:
        promise.unlink(missing_ok=True)
