"""The queue as people see it: who runs what, and what can be cancelled or tried again."""

from collections import Counter
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import may_control, member, require_control
from backend.experiments import privacy
from backend.experiments.models import Experiment
from backend.fitting.preparation import start_preparing
from backend.jobs import resuming
from backend.jobs.models import UNFINISHED, Job, Status
from backend.jobs.serializers import JOB_FIELDS, JobSerializer

_STOPPED_SHOWN = 20
#: What a job can work on. Each is also the name of its page.
_BINNED = ("experiment", "dataset", "training", "recording", "encoder", "pathway")
_SUBJECTS = (*_BINNED, "percept")


class _Subject(NamedTuple):
    title: str
    page: str | None = None
    row: Any = None


def _experiment_of(job: Job) -> Experiment | None:
    percept = getattr(job, "percept", None)
    return percept.experiment if percept else getattr(job, "experiment", None)


def _subject(job: Job) -> _Subject:
    for name in _SUBJECTS:
        if row := getattr(job, name, None):
            return _Subject(str(row), reverse(name, args=[row.pk]), row)
    if setup := getattr(job, "setup", None):
        return _Subject(setup.name, reverse("setups"))
    return _Subject("Mozaik")


def _owner(job: Job) -> User | None:
    owner: User | None = row.owner if (row := _subject(job).row) else job.owner
    return owner


class QueuedSerializer(JobSerializer):
    title = serializers.CharField()
    page = serializers.CharField(allow_null=True)
    owner = serializers.CharField(allow_null=True)
    position = serializers.IntegerField(allow_null=True, help_text="In its lane, while queued.")
    may_control = serializers.BooleanField()
    private = serializers.BooleanField()

    class Meta(JobSerializer.Meta):
        fields: Any = (
            *("id", "kind", "lane", "title", "page", "owner", "position", "may_control"),
            "private",
            *JOB_FIELDS,
        )


class QueueViewSet(viewsets.GenericViewSet[Job]):
    queryset = Job.objects.none()
    serializer_class = QueuedSerializer
    pagination_class = None

    def get_queryset(self) -> QuerySet[Job]:
        """A job that was tried again, or whose subject was deleted, is left out."""
        current = Q(status__in=UNFINISHED)
        current |= Q(percept__isnull=False, percept__experiment__deleted=None)
        for name in (*_BINNED, "setup"):
            current |= Q(**{f"{name}__isnull": False, f"{name}__deleted": None})
        owners = (f"{name}__owner" for name in _SUBJECTS)
        jobs = Job.objects.filter(current).exclude(status=Status.DONE)
        return jobs.select_related("setup", "owner", "percept__experiment", *owners).defer(
            "experiment__scores", "training__curve", "encoder__curve"
        )

    def list(self, request: Request) -> Response:
        """Every job that runs or waits, in order, then the latest that failed or were cancelled."""
        jobs, waiting, rows = self.get_queryset(), Counter[str](), []
        turn = Window(RowNumber(), partition_by=["lane", "owner"], order_by=["-status", "pk"])
        unfinished = jobs.filter(status__in=UNFINISHED).order_by("-status", turn, "pk")
        stopped = jobs.exclude(status__in=UNFINISHED).order_by("-pk")[:_STOPPED_SHOWN]
        shown = {job: _experiment_of(job) for job in (*unfinished, *stopped)}
        ids = [experiment.pk for experiment in shown.values() if experiment]
        seen = {
            *privacy.experiments(member(request)).filter(pk__in=ids).values_list("pk", flat=True)
        }
        for job, experiment in shown.items():
            is_hidden, owner = experiment and experiment.pk not in seen, _owner(job)
            title, page, _ = _Subject("A private experiment") if is_hidden else _subject(job)
            waiting[job.lane] += job.status == Status.QUEUED
            rows.append(
                {
                    **{name: getattr(job, name) for name in ("id", "kind", "lane", *JOB_FIELDS)},
                    **{"title": title, "page": page, "owner": owner and owner.username},
                    "error": "" if is_hidden else job.error,
                    "private": bool(experiment and (experiment.private or is_hidden)),
                    "position": waiting[job.lane] if job.status == Status.QUEUED else None,
                    "may_control": may_control(request, owner),
                }
            )
        return Response(rows)

    def _controlled(self) -> tuple[Job, Any]:
        require_control(self.request, _owner(job := self.get_object()))
        return job, _subject(job).row

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop it. What is finished stays."""
        job, row = self._controlled()
        if row:
            resuming.cancel(row, member(request))
        job.cancel(member(request))
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Queue it again, to go on from what it stored."""
        job, row = self._controlled()
        if row:
            resuming.resume(row, member(request))
        elif setup := getattr(job, "setup", None):
            start_preparing(setup, member(request), full=job.kind == "prepare-full")
        return Response(status=204)
