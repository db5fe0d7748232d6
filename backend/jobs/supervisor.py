"""Keeping the workers alive, and any further server processes.

They are simply killed to stop them. Every write is atomic and every job resumes, so stopping
takes the same path as a crash, and that path is in daily use.
"""

import logging
import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

from django.conf import settings
from django.db import Error, connection

from backend.jobs import queue
from backend.storage import disk

_SWEEP_EVERY_S = 5.0

logger = logging.getLogger(__name__)


def exit_with_parent(last_words: Callable[[], None] = lambda: None) -> None:
    """For a supervised process, whose standard input closes when its supervisor dies."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        threading.Timer(2, os._exit, [1]).start()
        with suppress(Error):
            last_words()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


class _Child:
    def __init__(self, command: Sequence[str], sockets: Sequence[int]) -> None:
        self.command, self.sockets, self.name = command, sockets, uuid.uuid4().hex
        # Its own group keeps Ctrl-C from reaching it.
        self.process = subprocess.Popen(
            [sys.executable, "-m", "backend", *command, "--name", self.name],
            stdin=subprocess.PIPE,
            cwd=settings.FRONTEND.parent,
            env={**os.environ, "OPTOSCRIBE_HOME": str(settings.HOME)},
            process_group=0,
            pass_fds=sockets,
        )

    def stop(self, crash: str = "") -> None:
        self.process.kill()
        self.process.communicate()
        queue.release(self.name, crash=crash)


class Supervisor:
    def __init__(self, lanes: Sequence[str], listeners: Sequence[int] = ()) -> None:
        """There is a worker for each item of `lanes`, and a server process for each socket."""
        self._plan = [(["worker", lane], list[int]()) for lane in lanes]
        self._plan += [(["web", str(socket)], [socket]) for socket in listeners]

    def __enter__(self) -> Self:
        self._children = [_Child(*planned) for planned in self._plan]
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        for child in self._children:
            child.stop()

    def _watch(self) -> None:
        swept = 0.0
        while not self._stopping.wait(0.5):
            try:
                self._replace_dead()
                if time.monotonic() - swept > _SWEEP_EVERY_S:
                    swept = time.monotonic()
                    queue.release_silent(sparing=[child.name for child in self._children])
                    disk.clear_incoming()
            except (Error, OSError) as error:
                logger.warning("Could not look after the workers: %s", error)
                connection.close()
        connection.close()

    def _replace_dead(self) -> None:
        for index, child in enumerate(self._children):
            if (code := child.process.poll()) is not None:
                how = (
                    "was killed, perhaps for lack of memory"
                    if code == -9
                    else f"exited with status {code}"
                )
                logger.warning("`%s` %s. Starting another.", " ".join(child.command), how)
                self._children[index] = _Child(child.command, child.sockets)
                child.stop(crash=how)
