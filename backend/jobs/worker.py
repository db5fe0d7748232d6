"""A process that does one lane's jobs, one at a time."""

import logging
import signal
import time

from django.db import Error, close_old_connections, connection

from backend.jobs import queue
from backend.jobs.running import work

_STOPPING = signal.SIGINT, signal.SIGTERM
_RECONNECT_S = 1.0

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, lane: str, name: str) -> None:
        self.lane, self.name = lane, name
        self._is_stopping = self._may_hold_job = False

    def take_turn(self) -> bool:
        """Return whether there was a job to do."""
        try:
            close_old_connections()
            if self._may_hold_job:
                queue.release(self.name)
                self._may_hold_job = False
            lease = queue.claim_next(self.lane, self.name)
        except Error as error:
            logger.warning("The %s worker cannot read the queue: %s", self.lane, error)
            self._may_hold_job = True  # a claim may have been stored, and its answer lost
            connection.close()
            time.sleep(_RECONNECT_S)
            return False
        if lease:
            work(lease)
        return lease is not None

    def _stop(self, *_: object) -> None:
        self._is_stopping = True
        for number in _STOPPING:
            signal.signal(number, signal.SIG_DFL)

    def run(self, poll_s: float) -> None:
        """A signal stops it once its turn is over, and a second one stops it at once."""
        for number in _STOPPING:
            signal.signal(number, self._stop)
        while not self._is_stopping:
            if not self.take_turn():
                time.sleep(poll_s)
