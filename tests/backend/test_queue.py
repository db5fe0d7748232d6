import errno
import signal
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db import OperationalError
from django.utils import timezone

from backend.errors import ConflictError, NotReadyError
from backend.jobs import lease as leases
from backend.jobs import queue, running
from backend.jobs import worker as workers
from backend.jobs.lease import Lease, LeaseLostError
from backend.jobs.models import Job
from backend.jobs.worker import Worker
from backend.storage import disk
from simulation.errors import EngineError, UnavailableError

pytestmark = pytest.mark.django_db(transaction=True)


def handler(lease):
    raise NotImplementedError("Each test puts its own in this place.")


@pytest.fixture
def job(settings):
    settings.JOB_HANDLERS = {"test": f"{__name__}.handler"}
    return queue.submit("test", "verification")


@pytest.fixture
def work(job, monkeypatch):
    def run_with(function):
        monkeypatch.setattr(f"{__name__}.handler", function)
        Worker(job.lane, "w").take_turn()
        job.refresh_from_db()
        return job

    return run_with


def claims(count):
    """The job that each of that many new workers takes."""
    taken = (queue.claim_next("verification", f"w{number}") for number in range(count))
    return [lease and lease.job_id for lease in taken]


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
    Job.objects.update(not_before=timezone.now() + timedelta(hours=1))
    later = queue.submit("test", job.lane)
    assert claims(2) == [later.pk, None]
    Job.objects.filter(pk=job.pk).update(not_before=timezone.now())
    assert claims(1) == [job.pk]


def test_jobs_that_keep_waiting_never_starve_their_owners_others(job, work, monkeypatch):
    def wait_unless_last(lease):
        if lease.job_id != last.pk:
            raise NotReadyError("Waiting for the last.")

    monkeypatch.setattr(running, "_SOON_S", 0)
    _, last = (queue.submit("test", job.lane) for _ in range(2))
    for _ in range(3):
        work(wait_unless_last)
    assert Job.objects.get(pk=last.pk).status == "done"


def test_a_second_worker_serves_someone_else_first_and_keeps_to_its_lane(job):
    job.cancel()
    ada, bo = (User.objects.create(username=name) for name in ("ada", "bo"))
    queue.submit("test", "training", bo)
    first, second, other = (queue.submit("test", job.lane, who).pk for who in (ada, ada, bo))
    assert claims(4) == [first, other, second, None]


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
    started = []
    assert (work(started.append).status, started) == ("cancelled", [])


def test_a_job_that_is_lost_just_before_its_claim_is_not_started(job, work, monkeypatch):
    def claim_too_late(lease, claim=Lease.claim):
        assert claim(Lease(lease.job_id, "quicker"))
        return claim(lease)

    monkeypatch.setattr(Lease, "claim", claim_too_late)
    started = []
    assert (work(started.append).worker, started) == ("quicker", [])


def test_a_claim_whose_answer_was_lost_does_not_strand_its_job(job, monkeypatch):
    def claim_unheard(lane, name, claim=queue.claim_next):
        claim(lane, name)
        raise OperationalError("The connection was lost")

    monkeypatch.setattr(workers, "_RECONNECT_S", 0)
    monkeypatch.setattr(f"{__name__}.handler", lambda lease: None)
    worker = Worker(job.lane, "w")
    with monkeypatch.context() as outage:
        outage.setattr(queue, "claim_next", claim_unheard)
        assert not worker.take_turn()
    assert worker.take_turn()
    assert Job.objects.get().status == "done"


def test_a_signal_stops_a_worker_after_its_job_and_before_the_next(job, monkeypatch):
    handlers = {}  # in place of the process's own, which are pytest's
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(f"{__name__}.handler", lambda lease: handlers[signal.SIGTERM]())
    queue.submit("test", job.lane)
    Worker(job.lane, "w").run(poll_s=0)
    assert [each.status for each in Job.objects.order_by("pk")] == ["done", "queued"]
    assert handlers[signal.SIGTERM] == signal.SIG_DFL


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
