"""Keeping one worker process alive per lane.

Workers are simply killed to stop them. Every write is atomic and every job resumes, so stopping
takes the same path as a crash, and that path is in daily use.
"""

import logging
import os
import subprocess
import sys
import threading
import time
import uuid
from typing import Self

from django.conf import settings
from django.db import DatabaseError, connection

from backend.jobs import queue

_SWEEP_EVERY_S = 5.0

logger = logging.getLogger(__name__)


class _Worker:
    def __init__(self, lane: str) -> None:
        self.name = uuid.uuid4().hex
        # Its own group keeps Ctrl-C from reaching it. It exits when its standard input closes.
        self.process = subprocess.Popen(
            [sys.executable, "-m", "backend", "worker", lane, "--name", self.name],
            stdin=subprocess.PIPE,
            cwd=settings.FRONTEND.parent,
            env={**os.environ, "OPTOSCRIBE_HOME": str(settings.HOME)},
            process_group=0,
        )

    def stop(self, crash: str = "") -> None:
        self.process.kill()
        self.process.communicate()
        queue.release(self.name, crash=crash)


class Supervisor:
    def __enter__(self) -> Self:
        self._workers = {lane: _Worker(lane) for lane in settings.LANES}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        for worker in self._workers.values():
            worker.stop()

    def _watch(self) -> None:
        swept = 0.0
        while not self._stopping.wait(0.5):
            try:
                self._replace_dead()
                if time.monotonic() - swept > _SWEEP_EVERY_S:
                    swept = time.monotonic()
                    queue.release_silent(sparing=[worker.name for worker in self._workers.values()])
            except (DatabaseError, OSError):
                logger.exception("Could not look after the workers")
        connection.close()

    def _replace_dead(self) -> None:
        for lane, worker in self._workers.items():
            if (code := worker.process.poll()) is not None:
                how = (
                    "was killed, perhaps for lack of memory"
                    if code == -9
                    else f"exited with status {code}"
                )
                logger.warning("The %s worker %s. Starting another.", lane, how)
                self._workers[lane] = _Worker(lane)
                worker.stop(crash=how)
