import errno
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import OperationalError
from django.utils import timezone
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult

from backend.errors import ConflictError, NotReadyError
from backend.jobs import lease as leases
from backend.jobs import queue, running
from backend.jobs.lease import Lease, LeaseLostError
from backend.jobs.models import Job
from backend.storage import disk
from simulation.errors import EngineError, UnavailableError

pytestmark = pytest.mark.django_db(transaction=True)


def handler(lease):
    raise NotImplementedError("Each test puts its own in this place.")


@pytest.fixture
def job(monkeypatch):
    monkeypatch.setitem(running.HANDLERS, "test", f"{__name__}.handler")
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
    [(EngineError("NEST stopped."), "NEST stopped."), (KeyError("x"), running._UNFORESEEN)],
)
def test_a_failure_says_why(work, error, said):
    job = work(raising(error))
    assert (job.status, job.error) == ("failed", said)


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (NotReadyError("Waiting for a decoder."), "Waiting for a decoder."),
        (UnavailableError("It needs more memory."), "It needs more memory."),
        (OSError(errno.ENOSPC, "No space left"), disk.FULL),
        (OperationalError("It is restarting"), "Waiting for the database."),
    ],
)
def test_a_job_that_must_wait_goes_back_on_the_queue_and_holds_up_no_other(work, error, said):
    job = work(raising(error))
    assert (job.status, job.stage) == ("queued", said)
    queue.submit("test", "verification")
    assert DBTaskResult.objects.filter(status="READY").count() == 2


def test_a_job_stops_short_of_filling_the_disk(work, monkeypatch):
    def fill(lease):
        monkeypatch.setattr(disk, "RESERVE_BYTES", 2**62)
        lease.report("Storing", 0.5)

    assert work(fill).stage == disk.FULL


def test_people_take_turns_between_jobs_and_within_long_ones(job, work, monkeypatch):
    def four_steps(lease):
        row = lease.row.get()
        for step in range(int(row.progress * 4) + 1, 5):
            order.append(names[row.pk])
            lease.checkpoint(f"Step {step}", step / 4)

    job.cancel()
    monkeypatch.setattr(leases, "_TURN_S", {"verification": 0})
    monkeypatch.setattr(leases, "_WORK_PER_START", 0)
    people, order = {name: User.objects.create(username=name) for name in "ab"}, []
    names = {queue.submit("test", job.lane, people[n.lower()]).pk: n for n in "aAb"}
    for _ in range(12):
        work(four_steps)
    assert "".join(order) == "aabbaabbAAAA"


def test_one_person_cannot_queue_without_end(job, monkeypatch):
    monkeypatch.setattr(queue, "MOST_UNFINISHED", 1)
    queue.submit("test", job.lane, ada := User.objects.create(username="ada"))
    with pytest.raises(ConflictError, match="1 unfinished"):
        queue.submit("test", job.lane, ada)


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


def test_a_job_that_gets_further_between_kills_goes_on(job):
    for step in range(1, 6):
        (lease := Lease(job.pk, "w")).claim()
        lease.report("Working", step / 10)
        queue.release("w", crash="was killed")
    job.refresh_from_db()
    assert job.status == "queued"


def test_a_job_whose_task_was_lost_gets_one_other(job):
    DBTaskResult.objects.get().claim("dead")
    queue.deal()
    queue.deal()
    assert DBTaskResult.objects.filter(status="READY").count() == 1
