"""Keeping the home's disk from filling up, and clearing what killed uploads left on it."""

import errno
import shutil
import time
from contextlib import suppress

from django.conf import settings

from simulation import storage
from simulation.errors import UnavailableError

#: Left for the database, so that people can still log in, cancel and delete.
RESERVE_BYTES = 256 * 2**20
FULL = "The server's disk is full. Nothing stored is lost, and work goes on once there is room."
_STALE_S = 24 * 3600


def has_room(needed_bytes: float = 0) -> bool:
    return shutil.disk_usage(settings.HOME).free >= RESERVE_BYTES + needed_bytes


def require_room() -> None:
    if not has_room():
        raise UnavailableError(FULL)


def is_to_blame(error: BaseException) -> bool:
    """SQLite and safetensors report a full disk without an error number."""
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or not has_room()


def clear_incoming() -> None:
    for path in settings.INCOMING.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _STALE_S:
                storage.remove(path)
