"""Putting jobs on the queue, running them, and taking them back from dead workers."""

import logging
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from django_tasks import TaskContext, TaskResultStatus, task
from django_tasks_db.models import DBTaskResult

from backend.errors import NotReadyError
from backend.jobs.lease import HEARTBEAT_S, Lease, LeaseLostError
from backend.jobs.models import Job, Status
from simulation.errors import EngineError, InputError

#: Each takes a `Lease`, and picks up from whatever an earlier attempt stored.
HANDLERS = {
    "prepare": "backend.setups.preparation.prepare_job",
    "prepare-full": "backend.setups.preparation.prepare_full_job",
    "dataset": "backend.datasets.making.generate_job",
    "train": "backend.decoders.training.train_job",
    "record": "backend.vision.recordings.record_job",
    "encoder": "backend.vision.encoders.train_job",
    "pathway": "backend.vision.pathways.fit_job",
    "see": "backend.vision.percepts.see_job",
    "doctor": "backend.mozaik.checkup.checkup_job",
    "verify": "backend.experiments.verification.verify_job",
}
_MOST_CRASHES = 3
_SILENCE = timedelta(seconds=10 * HEARTBEAT_S)
_RETRY = timedelta(seconds=0.5)

logger = logging.getLogger(__name__)


def submit(kind: str, lane: str) -> Job:
    """Call it in the transaction that creates whatever the job works on."""
    job = Job.objects.create(kind=kind, lane=lane)
    _enqueue(job)
    return job


def _enqueue(job: Job, delay: timedelta | None = None) -> None:
    run_after = timezone.now() + delay if delay else None
    run.using(queue_name=job.lane, run_after=run_after).enqueue(job.pk)


@task(takes_context=True)
def run(context: TaskContext, job_id: int) -> None:
    lease = Lease(job_id, context.task_result.worker_ids[-1])
    if lease.claim():
        work(lease)


def work(lease: Lease) -> None:
    """Do a claimed job, and record how it ended."""
    job = Job.objects.get(pk=lease.job_id)
    try:
        with lease.beating():
            import_string(HANDLERS[job.kind])(lease)
    except LeaseLostError:
        return
    except NotReadyError as reason:
        with transaction.atomic():
            if lease.row.change(status=Status.QUEUED, stage=str(reason)):
                _enqueue(job, _RETRY)
    except Exception as error:
        explained = isinstance(error, InputError | EngineError)
        if not explained:
            logger.exception("Job %s failed", job.pk)
        message = str(error) if explained else f"{type(error).__name__}: {error}"
        lease.row.change(status=Status.FAILED, stage="", error=message, remaining_s=None)
    else:
        lease.row.change(status=Status.DONE, stage="", progress=1, remaining_s=None)


def release(worker: str, *, crash: str = "") -> None:
    """Queue again whatever a worker held when it ended. `crash` says how, unless we stopped it."""
    with transaction.atomic():
        DBTaskResult.objects.running().filter(worker_ids__0=worker).delete()
        for job in Job.objects.filter(status=Status.RUNNING, worker=worker):
            row, crashes = Job.objects.filter(pk=job.pk), job.crashes + bool(crash)
            if crashes >= _MOST_CRASHES:
                error = f"The worker died {crashes} times on this job. The last time, it {crash}."
                row.change(status=Status.FAILED, stage="", error=error, remaining_s=None)
            else:
                row.change(status=Status.QUEUED, crashes=crashes, remaining_s=None)
    requeue_forgotten()


def requeue_forgotten() -> None:
    """Give a task to every queued job that has none, as when a worker died just after taking it."""
    with transaction.atomic():
        DBTaskResult.objects.finished().delete()
        calls = DBTaskResult.objects.filter(status=TaskResultStatus.READY).values_list(
            "args_kwargs", flat=True
        )
        waiting = {call["args"][0] for call in calls}
        for job in Job.objects.filter(status=Status.QUEUED).order_by("pk"):
            if job.pk not in waiting:
                _enqueue(job)


def release_silent(*, sparing: Collection[str] = ()) -> None:
    """Take jobs back from workers that have stopped beating, other than those known to be alive."""
    silent = Job.objects.filter(status=Status.RUNNING, heartbeat__lt=timezone.now() - _SILENCE)
    for worker in set(silent.values_list("worker", flat=True)) - set(sparing):
        release(worker, crash="stopped answering")
    requeue_forgotten()
