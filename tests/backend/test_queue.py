from datetime import timedelta

import pytest
from django.utils import timezone
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult

from backend.errors import NotReadyError
from backend.jobs import queue
from backend.jobs.lease import Lease, LeaseLostError
from backend.jobs.models import Job
from simulation.errors import EngineError

pytestmark = pytest.mark.django_db(transaction=True)


def handler(lease):
    raise NotImplementedError("Each test puts its own in this place.")


@pytest.fixture
def job(monkeypatch):
    monkeypatch.setitem(queue.HANDLERS, "test", f"{__name__}.handler")
    return queue.submit("test", "verification")


@pytest.fixture
def work(job, monkeypatch):
    def run_with(function):
        monkeypatch.setattr(f"{__name__}.handler", function)
        options = {"interval": 0, "batch": True, "startup_delay": False, "max_tasks": 1}
        Worker(
            queue_names=["*"],
            excluded_queue_names=[],
            backend_name="default",
            worker_id="w",
            **options,
        ).run()
        job.refresh_from_db()
        return job

    return run_with


def raising(error):
    def function(lease):
        raise error

    return function


def test_a_job_runs_to_done(work):
    job = work(lambda lease: lease.report("Half way", 0.5))
    assert (job.status, job.progress) == ("done", 1)


@pytest.mark.parametrize(
    ("error", "said"),
    [(EngineError("NEST stopped."), "NEST stopped."), (KeyError("x"), "KeyError: 'x'")],
)
def test_a_failure_says_why(work, error, said):
    job = work(raising(error))
    assert (job.status, job.error) == ("failed", said)


def test_a_job_that_must_wait_goes_back_on_the_queue(work):
    job = work(raising(NotReadyError("Waiting for a decoder.")))
    assert (job.status, job.stage) == ("queued", "Waiting for a decoder.")
    assert DBTaskResult.objects.filter(status="READY").count() == 1


def test_a_cancelled_job_is_not_started(job, work):
    job.cancel()
    assert work(raising(AssertionError())).status == "cancelled"


def test_a_silent_worker_loses_its_job_and_can_write_no_more(job):
    old, new = Lease(job.pk, "old"), Lease(job.pk, "new")
    assert old.claim()
    queue.release_silent()
    assert not new.claim()
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    queue.release_silent(sparing=["old"])
    assert not new.claim()
    queue.release_silent()
    assert new.claim()
    with pytest.raises(LeaseLostError), old.committing("Late", 0.9):
        pass


def test_a_job_that_keeps_killing_its_worker_fails_but_stops_do_not_count(job):
    for crash in ("", "", "", "", "was killed", "was killed", "was killed"):
        assert Lease(job.pk, "w").claim()
        queue.release("w", crash=crash)
    job.refresh_from_db()
    assert job.status == "failed"
    assert "it was killed" in job.error


def test_a_job_whose_task_was_lost_gets_one_other(job):
    DBTaskResult.objects.get().claim("dead")
    queue.requeue_forgotten()
    queue.requeue_forgotten()
    assert DBTaskResult.objects.filter(status="READY").count() == 1
