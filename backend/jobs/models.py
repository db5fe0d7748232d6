from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (Status.QUEUED, Status.RUNNING)


class JobQuerySet(models.QuerySet["Job"]):
    def change(self, **fields: Any) -> int:
        """Update, in a way that the sockets' watcher notices."""
        return self.update(revision=models.F("revision") + 1, **fields)

    def due(self, lane: str) -> JobQuerySet:
        """Those that a worker of the lane could start now."""
        return self.filter(lane=lane, status=Status.QUEUED).exclude(not_before__gt=timezone.now())


class Job(models.Model):
    """One piece of work. The queued rows are the queue."""

    kind = models.CharField(max_length=20)
    lane = models.CharField(max_length=32)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    stage = models.CharField(max_length=200, blank=True)
    progress = models.FloatField(default=0)
    remaining_s = models.FloatField(null=True)
    error = models.TextField(blank=True)
    revision = models.PositiveIntegerField(default=0)
    #: The worker that holds the job. Nobody else may write its results.
    worker = models.CharField(max_length=64, blank=True)
    heartbeat = models.DateTimeField(null=True)
    #: How often its workers have died since it last got past the `furthest` progress.
    crashes = models.PositiveSmallIntegerField(default=0)
    furthest = models.FloatField(default=0)
    #: People take turns in each lane. The site's own work has none.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    #: Its place in its lane: when it was submitted, or when its owner's last turn there ended.
    in_line_since = models.DateTimeField(default=timezone.now)
    #: When to see again whether what it waits for is there.
    not_before = models.DateTimeField(null=True)

    #: Whether an administrator cancelled it over its owner's head. Only one may then restart it.
    halted = models.BooleanField(default=False)

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED

    def cancel(self, by: User | None = None) -> None:
        halted = bool(by and by.is_superuser and by.pk != self.owner_id)
        Job.objects.filter(pk=self.pk, status__in=UNFINISHED).change(
            status=Status.CANCELLED, stage="", remaining_s=None, halted=halted
        )
        self.refresh_from_db()


class Resumable(models.Model):
    """Something that a job makes over a long time, and that someone may cancel and resume."""

    #: None, if a command or a setup's preparation made it.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    #: The latest job that works on it. None, if it was stored whole.
    job = models.OneToOneField(Job, models.PROTECT, null=True)

    class Meta:
        abstract = True

    @property
    def state(self) -> Job:
        return self.job or Job(status=Status.DONE, progress=1)

    @property
    def status(self) -> str:
        return self.state.status

    def companions(self) -> list[Resumable]:
        """Other work that stops and goes on with it."""
        return []
