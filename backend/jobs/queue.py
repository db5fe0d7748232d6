"""Putting jobs on the queue, in a fair order, and taking them back from dead workers."""

from collections.abc import Collection
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.tasks import TaskResultStatus
from django.utils import timezone
from django.utils.module_loading import import_string
from django_tasks_db.models import DBTaskResult

from backend.errors import ConflictError
from backend.jobs.lease import HEARTBEAT_S
from backend.jobs.models import UNFINISHED, Job, Status

MOST_UNFINISHED = 500
_MOST_CRASHES = 3
_SILENCE = timedelta(seconds=10 * HEARTBEAT_S)


def submit(kind: str, lane: str, owner: User | None = None) -> Job:
    """Call it in the transaction that creates whatever the job works on."""
    unfinished = Job.objects.filter(owner=owner, status__in=UNFINISHED)
    if owner and unfinished.count() >= MOST_UNFINISHED:
        raise ConflictError(
            f"You may have {MOST_UNFINISHED} unfinished jobs. Wait for some to end."
        )
    job = Job.objects.create(kind=kind, lane=lane, owner=owner)
    deal()
    return job


def require_restartable(job: Job, by: User | None) -> None:
    if job.halted and by and not by.is_superuser:
        raise PermissionDenied("An administrator cancelled it, so only one can start it again.")


def _due() -> dict[tuple[int, int], Job]:
    """By id and priority. Someone who has a worker already gets another only if it is idle."""
    served = set(Job.objects.filter(status=Status.RUNNING).values_list("lane", "owner"))
    firsts: dict[object, Job] = {}
    for job in Job.objects.filter(status=Status.QUEUED).order_by("pk"):
        firsts.setdefault(job.pk if job.not_before else (job.lane, job.owner_id), job)
    return {(job.pk, -((job.lane, job.owner_id) in served)): job for job in firsts.values()}


@transaction.atomic
def deal() -> None:
    """Give a task to each person's first job in each lane, so that people take turns.

    A job that waits for something has a task of its own, and so holds up no other.
    """
    run, due = import_string("backend.jobs.running.run"), _due()
    tasks = DBTaskResult.objects.filter(status=TaskResultStatus.READY)
    listed = tasks.values_list("pk", "args_kwargs", "priority")
    stale = [pk for pk, call, priority in listed if not due.pop((call["args"][0], priority), None)]
    (DBTaskResult.objects.finished() | DBTaskResult.objects.filter(pk__in=stale)).delete()
    for (pk, priority), job in due.items():
        after = job.not_before or timezone.now()
        run.using(queue_name=job.lane, priority=priority, run_after=after).enqueue(pk)


@transaction.atomic
def release(worker: str, *, crash: str = "") -> None:
    """Queue again whatever a worker held when it ended. `crash` says how, unless we stopped it."""
    DBTaskResult.objects.running().filter(worker_ids__0=worker).delete()
    for job in Job.objects.filter(status=Status.RUNNING, worker=worker):
        row = Job.objects.filter(pk=job.pk)
        # A job that gets further each time is not what kills its workers.
        crashes = (job.crashes if job.progress <= job.furthest else 0) + bool(crash)
        if crashes >= _MOST_CRASHES:
            error = f"The worker died {crashes} times on this job. The last time, it {crash}."
            row.change(status=Status.FAILED, stage="", error=error, remaining_s=None)
        else:
            furthest = max(job.furthest, job.progress)
            row.change(status=Status.QUEUED, crashes=crashes, furthest=furthest, remaining_s=None)
    deal()


def release_silent(*, sparing: Collection[str] = ()) -> None:
    """Take jobs back from workers that have stopped beating, other than those known to be alive."""
    silent = Job.objects.filter(status=Status.RUNNING, heartbeat__lt=timezone.now() - _SILENCE)
    for worker in set(silent.values_list("worker", flat=True)) - set(sparing):
        release(worker, crash="stopped answering")
    deal()
