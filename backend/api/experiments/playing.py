from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.experiments.base import ExperimentRoutes
from backend.experiments import films
from backend.experiments.arrays import entry_at
from backend.experiments.forms import TrialsSerializer, WhichTrialsSerializer
from backend.experiments.own_light import TimingSerializer
from backend.experiments.submission import submit_light
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.targets.choices import ChoicesSerializer
from backend.web import places
from backend.web.requests import MAX_ID, named_file, validated
from backend.web.schema import answers
from readers.choices import Choices
from readers.drives import read_drives
from readers.reading import Upload
from simulation.errors import InputError
from simulation.light import Timing


class PlaySerializer(TrialsSerializer, TimingSerializer, ChoicesSerializer):
    file = serializers.FileField(
        required=False, help_text="One pattern or a film's frames, with drives from 0 to 1."
    )
    drive = serializers.FloatField(
        required=False, min_value=0, max_value=1, help_text="Of every LED, without a file."
    )
    setup = serializers.CharField(default=DEFAULT_SETUP)
    target = serializers.IntegerField(
        default=None, allow_null=True, min_value=1, max_value=MAX_ID, help_text="To score it."
    )


class WhichFramesSerializer(WhichTrialsSerializer):
    start = serializers.IntegerField(default=0, min_value=0, max_value=10_000)
    count = serializers.IntegerField(
        default=films.MOST_FRAMES_AT_ONCE, min_value=0, max_value=films.MOST_FRAMES_AT_ONCE
    )
    blurred = serializers.BooleanField(default=False)


def _take[T](kind: type[T], values: dict[str, Any]) -> T:
    """Move a dataclass's fields out of the values."""
    own: Any = kind
    return kind(**{field.name: values.pop(field.name, None) for field in fields(own)})


class Playing(ExperimentRoutes):
    @extend_schema(request={"multipart/form-data": PlaySerializer})
    @action(detail=False, methods=["post"])
    @answers(201)
    def play(self, request: Request) -> Response:
        """Queue your own light: a pattern, a pulse train or a film, with or without a target."""
        values = validated(PlaySerializer, request.data)
        setup, file = SetupRow.named(values.pop("setup")), values.pop("file", None)
        timing, choices, drive = (
            _take(Timing, values),
            _take(Choices, values),
            values.pop("drive", None),
        )
        if (file and drive is not None) or (not file and drive is None and timing == Timing()):
            raise InputError("Send a file of light, or else one `drive` for every LED.")
        with places.importing():
            if file:
                name = Path(file.name).stem[:200] or "Light"
                drives, notes = read_drives(Upload([named_file(file)], setup.spec, choices))
            else:
                drive = 1.0 if drive is None else drive
                name, drives, notes = (
                    f"Every LED at {drive:g}",
                    np.full(setup.spec.leds.shape, drive),
                    [],
                )
            values["notes"] = "\n".join(filter(None, [values.get("notes"), *notes]))
            experiment = submit_light(member(request), setup, name, drives, timing, **values)
        return self.answer(experiment, 201)

    @extend_schema(parameters=[WhichFramesSerializer], responses=films.FilmSerializer)
    @action(detail=True)
    def film(self, request: Request, pk: str) -> Response:
        """Some frames of its light, the evoked activity, and its difference from the target."""
        asked = validated(WhichFramesSerializer, request.query_params)
        entry = entry_at(self.get_object(), asked.pop("target_index"))
        with places.reading():
            return Response(films.film_fields(entry, **asked))
