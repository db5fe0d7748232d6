"""Starting and resuming long work, on the queue or in a command's own process."""

import time
import uuid
from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet

from backend.errors import ConflictError, NotReadyError
from backend.jobs import queue
from backend.jobs.lease import Lease
from backend.jobs.models import Job, Resumable, Status
from backend.jobs.progress import Progress
from backend.jobs.running import work
from simulation.errors import EngineError, InputError

LANE = "training"


def _requeue(row: Resumable, by: User | None) -> None:
    row.refresh_from_db()
    if row.job and row.status in (Status.CANCELLED, Status.FAILED):
        queue.require_restartable(row.job, by)
        row.job = queue.submit(row.job.kind, row.job.lane, row.owner)
        row.save(update_fields=["job"])


@transaction.atomic
def resume(row: Resumable, by: User | None = None) -> None:
    """Queue a job that was cancelled or has failed again. It goes on from what it stored."""
    if getattr(row, "deleted", None):
        raise ConflictError(f"{row} is in the bin. Restore it first.")
    for each in (*row.companions(), row):
        if not getattr(each, "deleted", None):
            _requeue(each, by)


@transaction.atomic
def cancel(row: Resumable, by: User | None = None) -> None:
    for each in (row, *row.companions()):
        if each.job:
            each.job.cancel(by)


def await_done(row: Resumable) -> None:
    """For a job that needs another's result. It is queued again, or fails if that will not come."""
    called = f"{row._meta.verbose_name} {row}"
    if not row.state.finished:
        raise NotReadyError(f"Waiting for {called}.")
    if row.status != Status.DONE:
        raise InputError(f"It needs {called}, whose work has stopped. Resume that first.")


def require_done(row: Resumable) -> None:
    if row.status != Status.DONE:
        called = f"{row._meta.verbose_name} {row}"
        raise NotReadyError(f"The {called} is not complete: it is {row.status}.")


class _ShownLease(Lease):
    def __init__(self, job: Job) -> None:
        super().__init__(job.pk, uuid.uuid4().hex)
        self._show = Progress()

    def report(self, stage: str, progress: float) -> None:
        self._show(stage, progress)
        super().report(stage, progress)

    def checkpoint(self, stage: str, progress: float) -> None:
        """A command holds no lane."""
        self.report(stage, progress)

    def see_through(self, job: Job) -> None:
        """If it has to wait, a worker of the site may be the one to go on."""
        work(self)
        job.refresh_from_db()
        while not job.finished:
            self._show(job.stage, job.progress)
            time.sleep(1)
            if self.claim():
                work(self)
            job.refresh_from_db()


def stopped[Row: Resumable](rows: QuerySet[Row], name: str, options: dict[str, Any]) -> Row:
    """What a command's --resume means. `options` are those that only a new start may have."""
    if options:
        raise InputError(
            "--resume goes on with the first run's options. Give only the name and setup."
        )
    if (row := rows.filter(name=name).first()) is None:
        raise InputError(f"This setup has no {rows.model._meta.verbose_name} named {name}.")
    return row


def run_here(row: Resumable) -> None:
    """Take over a row's work from the queue or from a worker. The site sees its progress."""
    with transaction.atomic():
        row.refresh_from_db()
        if row.job is None or row.status == Status.DONE:
            return
        row.job.cancel()
        _requeue(row, None)
        job, lease = row.job, _ShownLease(row.job)
        lease.claim()
    try:
        lease.see_through(job)
    except KeyboardInterrupt:
        connection.close()  # which may be half way through a query
        raise
    finally:
        job.cancel()  # which does nothing unless we were interrupted
    if job.status != Status.DONE:
        raise EngineError(job.error or "It was cancelled. Go on with --resume.")
