from dataclasses import asdict
from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import may_control, member, require_control
from backend.api.bin import Binning
from backend.datasets.models import Dataset
from backend.decoders.models import DecoderRow
from backend.decoders.names import find_decoder
from backend.experiments import privacy
from backend.fitting.preparation import ensure_preparing, is_prepared, known_damage, start_preparing
from backend.jobs.models import Status
from backend.jobs.serializers import JobSerializer
from backend.setups import runtime
from backend.setups.anatomy import SetupAnatomySerializer, anatomy_fields
from backend.setups.custom import create_setup, read_light_table
from backend.setups.models import SetupRow
from backend.storage.keeping import KEPT
from backend.web import places, responses
from backend.web.parsers import Uploads
from backend.web.requests import uploaded_path, validated
from backend.web.schema import Shape, answers, sends_file
from decoder.kinds import PREPARED
from readers.formats.numpy_files import read_array
from simulation.engines.registry import ENGINES, available_engines
from simulation.errors import InputError
from simulation.spec import SetupSpec


def setup_or_404(name: str) -> SetupRow:
    try:
        return SetupRow.named(name)
    except InputError as error:
        raise NotFound(str(error)) from error


class DatasetSummarySerializer(serializers.ModelSerializer[Dataset]):
    class Meta:
        model = Dataset
        fields = ("id", "name", "pairs", "created")


class DecoderSerializer(serializers.ModelSerializer[DecoderRow]):
    setup = serializers.CharField(source="setup.name")
    owner = serializers.CharField(source="owner.username", allow_null=True)
    in_bin = serializers.BooleanField()

    class Meta:
        model = DecoderRow
        fields = (
            "id",
            "kind",
            "name",
            "setup",
            "owner",
            "settings",
            "datasets",
            "record",
            "transfer",
            "in_bin",
            "created",
        )


class ColourSerializer(Shape):
    opsin = serializers.CharField()
    wavelength_nm = serializers.IntegerField()
    irradiance_mw_per_mm2 = serializers.FloatField(help_text="On an emitter, at full drive.")


class LightFactsSerializer(Shape):
    convention = serializers.CharField()
    colours = ColourSerializer(many=True)
    max_warming_c = serializers.FloatField(allow_null=True, help_text="The default limit.")
    white_drive = serializers.FloatField(help_text="What a picture's white is shown at.")
    mozaik_misfit = serializers.SerializerMethodField(
        help_text="Why Mozaik cannot run it, or empty."
    )

    def get_mozaik_misfit(self, spec: SetupSpec) -> str:
        return ENGINES["mozaik"].misfit(spec)


class SetupSerializer(serializers.ModelSerializer[SetupRow]):
    owner = serializers.CharField(source="owner.username", allow_null=True)
    in_bin = serializers.BooleanField()
    warnings = serializers.ListField(source="spec.warnings", child=serializers.CharField())
    settings = serializers.SerializerMethodField()
    light = LightFactsSerializer(source="spec")
    damage = serializers.SerializerMethodField(help_text="What `prepare` has to mend, or empty.")
    may_control = serializers.SerializerMethodField(help_text="Whether you may delete it.")
    may_cancel = serializers.SerializerMethodField(
        help_text="Whether you may stop its preparation."
    )
    prepared = serializers.SerializerMethodField()
    fully_prepared = serializers.SerializerMethodField()
    default_decoders = serializers.SerializerMethodField()
    preparation = JobSerializer(source="job", allow_null=True)
    decoders = DecoderSerializer(source="decoders.kept", many=True)
    datasets = DatasetSummarySerializer(source="datasets.kept", many=True)

    class Meta:
        model = SetupRow
        fields = (
            *(
                "name",
                "settings",
                "light",
                "has_own_light",
                "mozaik_model",
                "fingerprint",
                "has_samples",
            ),
            *("id", "owner", "in_bin", "warnings", "damage", "may_control", "may_cancel"),
            *(
                "prepared",
                "fully_prepared",
                "preparation",
                "decoders",
                "default_decoders",
                "datasets",
            ),
        )

    def get_settings(self, setup: SetupRow) -> dict[str, Any]:
        return asdict(setup.spec)

    def get_damage(self, setup: SetupRow) -> str:
        return known_damage(setup)

    def get_may_control(self, setup: SetupRow) -> bool:
        return may_control(self.context["request"], setup.owner)

    def get_may_cancel(self, setup: SetupRow) -> bool:
        starter = setup.job.owner if setup.job else None
        return self.get_may_control(setup) or may_control(self.context["request"], starter)

    def get_prepared(self, setup: SetupRow) -> bool:
        return is_prepared(setup)

    def get_default_decoders(self, setup: SetupRow) -> dict[str, str | None]:
        """The stored decoder that each prepared kind stands for."""
        found = {kind: find_decoder(setup, kind) for kind in PREPARED}
        return {kind: decoder.name if decoder else None for kind, decoder in found.items()}

    def get_fully_prepared(self, setup: SetupRow) -> bool:
        return is_prepared(setup, full=True)


class PreparationSerializer(serializers.Serializer[Any]):
    full = serializers.BooleanField(default=False)


class NewSetupSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    settings = serializers.JSONField(default=dict)
    like = serializers.CharField(default="", allow_blank=True, help_text="By default, `implant`.")
    light_table = serializers.FileField(required=False)

    def validate_settings(self, value: Any) -> Any:
        if not isinstance(value, dict):
            raise serializers.ValidationError("Give an object of settings.")
        return value


class PatternFileSerializer(Shape):
    file = serializers.FileField(help_text="(row, column) or (colour, row, column), as .npy.")


class SetupViewSet(
    Binning, mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[SetupRow]
):
    """A cortex, a prosthesis, the trial's timing and the map's grid."""

    queryset = SetupRow.objects.filter(KEPT).order_by("pk")
    serializer_class = SetupSerializer
    lookup_field = "name"

    def get_object(self) -> SetupRow:
        """An experiment shows its setup even from the bin."""
        shown = privacy.experiments(member(self.request)).values("setup")
        binned = SetupRow.objects.exclude(KEPT).filter(name=self.kwargs["name"], pk__in=shown)
        return binned.first() or setup_or_404(self.kwargs["name"])

    @extend_schema(request=NewSetupSerializer)
    def create(self, request: Request) -> Response:
        """Define one by its changes to the setup that it is like, and prepare it."""
        values = validated(NewSetupSerializer, request.data)
        file = values.get("light_table")
        table = read_light_table(uploaded_path(file)) if file else None
        with transaction.atomic():
            setup = create_setup(
                values["name"], values["settings"], table, member(request), like=values["like"]
            )
            start_preparing(setup, member(request))
        return Response(self.get_serializer(setup).data, status=201)

    @extend_schema(request=PreparationSerializer)
    @action(detail=True, methods=["post"])
    @answers(202)
    def prepare(self, request: Request, name: str) -> Response:
        """Build its cortex and fit its decoders, or mend them. What is done already is skipped."""
        setup = self.get_object()
        if setup.owner and setup.job and setup.job.status == Status.CANCELLED:
            require_control(request, setup.owner)
        start_preparing(setup, member(request), **validated(PreparationSerializer, request.data))
        return Response(self.get_serializer(setup).data, status=202)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, name: str) -> Response:
        """Stop its preparation. What is finished stays."""
        if (setup := self.get_object()).job:
            if not may_control(request, setup.owner):
                require_control(request, setup.job.owner)
            setup.job.cancel(member(request))
        return Response(self.get_serializer(setup).data)

    @extend_schema(responses=SetupAnatomySerializer)
    @action(detail=True)
    def anatomy(self, request: Request, name: str) -> Response:
        """Its orientation map, a sample of its cells, and the grids of its LEDs and its map."""
        setup = self.get_object()
        with places.reading():
            return Response(anatomy_fields(setup))

    @sends_file()
    @action(detail=True)
    def arrays(self, request: Request, name: str) -> responses.Download:
        """Its orientation map, every cell and every LED's position, as .npz."""
        from simulation.anatomy import anatomy_arrays

        setup = self.get_object()
        with places.reading():
            return responses.array_download(anatomy_arrays(runtime.model(setup)), f"setup-{setup}")

    @sends_file(request={"multipart/form-data": PatternFileSerializer})
    @action(detail=True, methods=["post"], parser_classes=[Uploads])
    def light(self, request: Request, name: str) -> responses.Download:
        """A pattern's power, heat and warming, and its flux at each L23E cell, as .npz."""
        setup, file = self.get_object(), validated(PatternFileSerializer, request.data)["file"]
        if not setup.fingerprint:
            ensure_preparing(setup, member(request))
        with places.reading():
            pattern = read_array(uploaded_path(file))
            return responses.array_download(runtime.model(setup).meter.report(pattern), "light")


class EngineSerializer(Shape):
    name = serializers.CharField()
    description = serializers.CharField()
    slow = serializers.BooleanField()


class EngineViewSet(viewsets.ViewSet):
    @extend_schema(responses=EngineSerializer(many=True))
    def list(self, request: Request) -> Response:
        """Those that work on this installation."""
        return Response(
            [
                {"name": name, "description": kind.description, "slow": kind.slow}
                for name, kind in available_engines().items()
            ]
        )
