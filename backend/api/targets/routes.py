from dataclasses import fields
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member, require_control
from backend.api.bin import Binning
from backend.api.targets import serializers
from backend.api.targets.serializers import TargetSerializer
from backend.api.targets.uploads import store_grating, store_upload
from backend.experiments import privacy
from backend.experiments.models import Experiment
from backend.experiments.rescoring import correct_kind
from backend.setups.models import SetupRow
from backend.storage.keeping import KEPT
from backend.targets import held
from backend.targets.models import Target
from backend.web import places, responses
from backend.web.requests import named_file, validated
from backend.web.schema import BY_SETUP, answers, sends_file
from readers.choices import Choices
from readers.reading import Upload, read_upload
from simulation.vision.films import Grating

_FORM = "multipart/form-data"
_HELD = ("upload", "positions_upload")


def _upload(setup: SetupRow, values: dict[str, Any], user: User) -> Upload:
    files, positions = (
        [] if key not in values else held.held_files(user, values[key]) for key in _HELD
    )
    if "positions" in values:
        positions = [named_file(values["positions"])]
    return Upload(
        files or [*map(named_file, values["file"])],
        setup.spec,
        Choices(**{field.name: values.get(field.name) for field in fields(Choices)}),
        next(iter(positions), None),
        values["kind"],
    )


class UploadViewSet(viewsets.ViewSet):
    """Files that are held for their sender alone, so that each preview need not send them."""

    lookup_value_regex = held.KEY

    @extend_schema(
        request={_FORM: serializers.HoldingSerializer}, responses={201: serializers.HeldSerializer}
    )
    def create(self, request: Request) -> Response:
        files = validated(serializers.HoldingSerializer, request.data)["file"]
        return Response({"id": held.hold(member(request), [*map(named_file, files)])}, status=201)

    @extend_schema(
        parameters=[OpenApiParameter("id", str, "path", pattern=f"^{held.KEY}$")],
        responses={204: None},
    )
    def destroy(self, request: Request, pk: str) -> Response:
        held.release(member(request), pk)
        return Response(status=204)


@extend_schema_view(list=BY_SETUP)
@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("sample", bool)]))
class TargetViewSet(Binning, mixins.ListModelMixin, viewsets.GenericViewSet[Target]):
    """Wanted activity maps."""

    queryset = Target.objects.none()
    serializer_class = TargetSerializer

    def get_queryset(self) -> QuerySet[Target]:
        user, query = member(self.request), self.request.query_params
        if self.action != "list":
            return privacy.targets(user).select_related("setup", "owner")
        targets = privacy.listed_targets(user)
        if "sample" in query:
            targets = targets.filter(owner__isnull=query["sample"] == "true")
        if "setup" in query:  # each setup has samples of its own
            named = SetupRow.objects.filter(name=query["setup"]).first()
            shared = Q(setup__in=named.kin() if named else [], owner__isnull=False)
            targets = targets.filter(Q(setup=named) | shared)
        return targets.select_related("setup", "owner").order_by("-pk")

    @extend_schema(request={_FORM: serializers.UploadSerializer})
    def create(self, request: Request) -> Response:
        """Store a file as a target. If it is ambiguous, the answer is 400 with `options`."""
        values = validated(serializers.UploadSerializer, request.data)
        upload = _upload(setup := SetupRow.named(values["setup"]), values, member(request))
        target = store_upload(
            setup,
            upload,
            values.get("name") or Path(upload.name).stem[:200],
            member(request),
            seed=values["seed"],
            trials=values["trials"],
            private=values["private"],
            kind=values["target_kind"],
        )
        return Response(TargetSerializer(target).data, status=201)

    @extend_schema(request=serializers.NewGratingSerializer)
    @action(detail=False, methods=["post"])
    @answers(201)
    def grating(self, request: Request) -> Response:
        """Show the eye a drifting grating, and store its mean map as a target."""
        values = validated(serializers.NewGratingSerializer, request.data)
        grating = Grating(**{field.name: values.pop(field.name) for field in fields(Grating)})
        setup = SetupRow.named(values.pop("setup"))
        target = store_grating(setup, grating, member(request), **values)
        return Response(TargetSerializer(target).data, status=201)

    @extend_schema(
        request={_FORM: serializers.FileSerializer}, responses=serializers.PreviewSerializer
    )
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """How a file would be read. Nothing is stored."""
        values = validated(serializers.FileSerializer, request.data)
        upload = _upload(SetupRow.named(values["setup"]), values, member(request))
        with places.reading():
            outcome = read_upload(upload)
        shown: dict[str, Any] = {"map": None, "pattern": None}
        if outcome.values is not None and upload.is_picture:
            shown["pattern"] = responses.as_rows(outcome.values)
        elif outcome.values is not None:
            shown["map"] = responses.target_fields(outcome.values, outcome.region, upload.spec.grid)
        said = {
            name: getattr(outcome.reading, name)
            for name in ("variables", "choices", "notes", "table")
        }
        return Response({**said, "problem": outcome.problem, "options": outcome.options, **shown})

    @extend_schema(responses=serializers.TargetWithMapSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        target = self.get_object()
        grid = target.setup.spec.grid
        maps = responses.target_fields(target.array("rates_hz"), target.region(), grid)
        return Response({**TargetSerializer(target).data, **maps})

    def _controlled(self) -> Target:
        target: Target = self.get_object()
        require_control(self.request, target.owner)
        return target

    def partial_update(self, request: Request, pk: str) -> Response:
        """Rename it, correct its kind, or change who sees it. What is not sent stays as it is."""
        form = TargetSerializer(target := self._controlled(), request.data, partial=True)
        form.is_valid(raise_exception=True)
        with transaction.atomic():
            if "private" in (changes := form.validated_data):
                privacy.set_private(target, private=changes.pop("private"))
            if "kind" in changes:
                correct_kind(target, changes.pop("kind"))
            Target.objects.filter(pk=target.pk).update(**changes)
        target.refresh_from_db()
        return Response(TargetSerializer(target).data)

    def _reach(self, target: Target) -> Response:
        through = list(privacy.shared_through(target).values("id", "title"))
        others = Experiment.objects.filter(KEPT, entries__target=target).exclude(
            owner=target.owner_id
        )
        lab_sees = privacy.targets(privacy.ANYONE).filter(pk=target.pk).exists()
        return Response({"lab_sees": lab_sees, "through": through, "others": others.count()})

    @extend_schema(responses=serializers.ReachSerializer)
    @action(detail=True)
    def reach(self, request: Request, pk: str) -> Response:
        """For its owner: whether the lab can still reach it, and how."""
        return self._reach(self._controlled())

    @extend_schema(request=None, responses=serializers.ReachSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Make it private, and your experiments on it too. Other members' are then hidden."""
        privacy.withdraw(target := self._controlled())
        return self._reach(target)

    @sends_file()
    @action(detail=True)
    def array(self, request: Request, pk: str) -> responses.Download:
        """The map as .npy, with NaN where it covers no bin."""
        target = self.get_object()
        return responses.array_download(target.masked_hz(), f"target-{target.pk}")

    @sends_file("image/png")
    @action(detail=True)
    def thumbnail(self, request: Request, pk: str) -> HttpResponse:
        return responses.thumbnail(responses.paint_rates([self.get_object().array("rates_hz")]))
