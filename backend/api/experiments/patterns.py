from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.experiments import privacy
from backend.experiments.limits import LimitsField, LimitsSerializer, for_target, unpack
from backend.experiments.models import Entry, Pattern
from backend.experiments.patterns import patterns_for
from backend.experiments.predictions import PredictionSerializer, predict
from backend.experiments.score_shapes import LightSerializer
from backend.fitting.preparation import ready_decoder
from backend.setups import runtime
from backend.setups.models import SetupRow
from backend.web import places, responses
from backend.web.requests import MAX_ID, validated
from backend.web.schema import ROWS, RowsField, Shape, sends_file
from decoder.kinds import DEFAULT_KIND
from simulation.errors import InputError


class NewPatternSerializer(Shape):
    target = serializers.IntegerField(min_value=1, max_value=MAX_ID)
    decoder = serializers.CharField(default=DEFAULT_KIND)
    limits = LimitsSerializer(default=dict)
    setup = serializers.CharField(default="", help_text="By default, the target's own.")


@extend_schema_field(ROWS)
class _StoredRows(RowsField):
    def to_representation(self, value: Any) -> Any:
        return responses.as_rows(value.array("pattern"), 4)


@extend_schema_field(LightSerializer)
class LightField(serializers.JSONField):
    """A member's own light has none until its experiment starts."""


class PatternSerializer(serializers.ModelSerializer[Pattern]):
    decoder_id = serializers.IntegerField(allow_null=True)
    limits = LimitsField()
    light = LightField()
    pattern = _StoredRows(source="*")

    class Meta:
        model = Pattern
        fields = ("id", "target", "target_kind", "decoder_id", "limits", "light", "pattern")


class WarmingSerializer(Shape):
    emitted_mw = serializers.FloatField()
    heat_mw = serializers.FloatField()
    warming_c = serializers.FloatField(help_text="At the hottest point, if it went on for good.")
    warming_map_c = RowsField(help_text="The same, under each LED.")


def _setup_of(pattern: Pattern) -> SetupRow:
    entry = Entry.objects.filter(pattern=pattern).first()
    source = pattern.decoder or (entry and entry.experiment) or pattern.target
    assert source
    return source.setup


class PatternViewSet(mixins.RetrieveModelMixin, viewsets.GenericViewSet[Pattern]):
    """A decoder's answer for a stored target. What is verified is what was previewed."""

    queryset = Pattern.objects.none()
    serializer_class = PatternSerializer

    def get_queryset(self) -> QuerySet[Pattern]:
        return privacy.patterns(member(self.request))

    @extend_schema(request=NewPatternSerializer)
    def create(self, request: Request) -> Response:
        values = validated(NewPatternSerializer, request.data)
        (target,), setup = privacy.find_targets(
            [values["target"]], member(request), values["setup"]
        )
        decoder = ready_decoder(setup, values["decoder"], member(request))
        (pattern,) = patterns_for([target], decoder, values["limits"])
        pattern.askers.add(member(request))
        return Response(PatternSerializer(pattern).data, status=201)

    @extend_schema(responses=PredictionSerializer)
    @action(detail=True)
    def prediction(self, request: Request, pk: str) -> Response:
        """The expected map and scores, and where the target is out of reach."""
        target = (pattern := self.get_object()).target
        if target is None:
            raise InputError("Only a decoded pattern has a prediction.")
        setup = _setup_of(pattern)
        limits = for_target(unpack(pattern.limits, setup.spec), target)
        return Response(predict(setup, target.array("rates_hz"), pattern.array("pattern"), limits))

    @extend_schema(responses=WarmingSerializer)
    @action(detail=True)
    def warming(self, request: Request, pk: str) -> Response:
        """Its power and heat, and how much it would warm the cortex."""
        setup = _setup_of(pattern := self.get_object())
        with places.reading():
            power, warming_c = runtime.model(setup).meter.power_and_map(pattern.shown(setup.spec))
        return Response({**power, "warming_map_c": responses.as_rows(warming_c, 3)})

    @sends_file()
    @action(detail=True)
    def array(self, request: Request, pk: str) -> responses.Download:
        pattern = self.get_object()
        return responses.array_download(pattern.array("pattern"), f"pattern-{pattern.pk}")
