"""A worker's hold on a job."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error, connection, transaction
from django.utils import timezone

from backend.jobs.models import Job, JobQuerySet, Status
from backend.storage import disk

HEARTBEAT_S = 2.0
_REPORT_EVERY_S = 0.25
_TURN_S, _LONG_TURN_S = {"verification": 5.0}, 30.0
#: A turn lasts at least this many times what it took to get going again.
_WORK_PER_START = 3

logger = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """The job was cancelled, or given to another worker."""


class TurnOverError(Exception):
    """Someone else is waiting for the lane."""


class Lease:
    def __init__(self, job_id: int, worker: str) -> None:
        self.job_id = job_id
        self.worker = worker
        self._stage, self._reported = "", 0.0
        self._begun, self._turn_ends = time.monotonic(), 0.0
        self._first: tuple[float, float] | None = (
            None  # the time and progress that the pace counts from
        )

    @property
    def row(self) -> JobQuerySet:
        """The job, for as long as it is still ours."""
        return Job.objects.filter(pk=self.job_id, status=Status.RUNNING, worker=self.worker)

    def claim(self) -> bool:
        queued = Job.objects.filter(pk=self.job_id, status=Status.QUEUED)
        return bool(
            queued.change(
                status=Status.RUNNING, worker=self.worker, heartbeat=timezone.now(), not_before=None
            )
        )

    def report(self, stage: str, progress: float) -> None:
        """Show progress. It is cheap to call often, and raises once the job is no longer ours."""
        if stage != self._stage or time.monotonic() - self._reported > _REPORT_EVERY_S:
            self._write(stage, progress)

    def checkpoint(self, stage: str, progress: float) -> None:
        """As `report`, at a moment when stopping loses nothing. Its turn may end here."""
        self.report(stage, progress)
        if (now := time.monotonic()) < self._turn_ends or not (job := self.row.first()):
            return
        if not self._turn_ends:
            turn_s = max(_TURN_S.get(job.lane, _LONG_TURN_S), _WORK_PER_START * (now - self._begun))
            self._turn_ends = now + turn_s
            return
        self._turn_ends = now + _REPORT_EVERY_S
        if Job.objects.due(job.lane).exclude(owner=job.owner_id).exists():
            raise TurnOverError

    def check(self) -> None:
        if not self.row.exists():
            raise LeaseLostError

    @contextmanager
    def committing(self, stage: str, progress: float) -> Iterator[None]:
        """A transaction for results, which happens only if the job is still ours."""
        with transaction.atomic():
            self._write(stage, progress)
            yield

    def _write(self, stage: str, progress: float) -> None:
        disk.require_room()
        now = time.monotonic()
        self._stage, self._reported = stage, now
        if self._first is None and progress > 0:
            self._first = now, progress
        remaining_s = None
        if self._first and progress > self._first[1] and now - self._first[0] > 0.2:
            remaining_s = (now - self._first[0]) * (1 - progress) / (progress - self._first[1])
        if not self.row.change(stage=stage, progress=progress, remaining_s=remaining_s):
            raise LeaseLostError

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Show that the worker is alive, even through a long step."""
        stop = threading.Event()

        def beat() -> None:
            while not stop.wait(HEARTBEAT_S):
                try:
                    self.row.update(heartbeat=timezone.now())
                except Error as error:
                    logger.warning("Job %s missed a heartbeat: %s", self.job_id, error)
                    connection.close()
            connection.close()

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
