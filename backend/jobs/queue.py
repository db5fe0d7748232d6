"""Putting jobs on the queue, in a fair order, and taking them back from dead workers."""

from collections.abc import Collection
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models.functions import Coalesce
from django.utils import timezone

from backend.errors import ConflictError
from backend.jobs.lease import HEARTBEAT_S, Lease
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
    return Job.objects.create(kind=kind, lane=lane, owner=owner)


def require_restartable(job: Job, by: User | None) -> None:
    if job.halted and by and not by.is_superuser:
        raise PermissionDenied("An administrator cancelled it, so only one can start it again.")


def claim_next(lane: str, worker: str) -> Lease | None:
    """Take the job whose turn it is. Someone who has a worker already gets only an idle one."""
    if not Job.objects.due(lane).exists():  # so an idle worker never holds up a writer
        return None
    with transaction.atomic():
        running = Job.objects.filter(lane=lane, status=Status.RUNNING)
        served = set(running.values_list("owner", flat=True))
        line = Job.objects.due(lane).order_by(Coalesce("not_before", "in_line_since"), "pk")
        for pk, _ in sorted(line.values_list("pk", "owner"), key=lambda job: job[1] in served):
            if (lease := Lease(pk, worker)).claim():
                return lease
    return None


def end_turn(job: Job) -> None:
    """Send its owner's jobs to the back of its lane, so that people take turns."""
    own = Job.objects.filter(lane=job.lane, owner=job.owner_id, status=Status.QUEUED)
    own.update(in_line_since=timezone.now())


@transaction.atomic
def release(worker: str, *, crash: str = "") -> None:
    """Queue again whatever a worker held when it ended. `crash` says how, unless we stopped it."""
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
        end_turn(job)


def release_silent(*, sparing: Collection[str] = ()) -> None:
    """Take jobs back from workers that have stopped beating, other than those known to be alive."""
    silent = Job.objects.filter(status=Status.RUNNING, heartbeat__lt=timezone.now() - _SILENCE)
    for worker in set(silent.values_list("worker", flat=True)) - set(sparing):
        release(worker, crash="stopped answering")
