"""An experiment's spikes, for the page and for download."""

import io
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from backend import responses
from backend.experiments.models import DECODED, Experiment, Recording
from backend.schema import MapSerializer, Shape
from backend.setups import runtime
from simulation.trials import Spikes


def _floats() -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField())


class RasterSerializer(Shape):
    time_ms = _floats()
    row = serializers.ListField(child=serializers.IntegerField())
    rows = serializers.IntegerField()


class PopulationSerializer(Shape):
    name = serializers.CharField()
    raster = RasterSerializer()
    rate_hz = _floats()


class FrameSerializer(MapSerializer):
    start_ms = serializers.IntegerField()
    stop_ms = serializers.IntegerField()


class SpikesSerializer(Shape):
    time_ms = _floats()
    populations = PopulationSerializer(many=True)
    frames = FrameSerializer(many=True)


def _trials(experiment: Experiment, target_index: int) -> QuerySet[Recording]:
    own = Recording.objects.filter(entry__experiment=experiment, entry__index=target_index)
    return own.filter(condition=DECODED).order_by("number")


def _spikes(recording: Recording) -> Spikes:
    return Spikes(*recording.load("spike_cell", "spike_step").values())


def spike_fields(experiment: Experiment, target_index: int, trial: int) -> dict[str, Any]:
    from simulation import spike_views

    spikes = _spikes(get_object_or_404(_trials(experiment, target_index), number=trial))
    model, populations = runtime.model(experiment.setup), []
    for name in model.cortex.population:
        raster = spike_views.raster(model, spikes, name)
        time_ms, rate_hz = spike_views.population_rate(model, spikes, name)
        points = {
            "time_ms": responses.as_rows(raster.time_ms, 1),
            "row": raster.row.tolist(),
            "rows": raster.rows,
        }
        populations.append({"name": name, "raster": points, "rate_hz": responses.as_rows(rate_hz)})
    frames = [
        {
            "start_ms": frame.start_ms,
            "stop_ms": frame.stop_ms,
            **responses.map_fields(frame.rates_hz, model.spec.grid),
        }
        for frame in spike_views.film(model, spikes)
    ]
    return {"time_ms": time_ms.tolist(), "populations": populations, "frames": frames}


def nwb_file(experiment: Experiment, target_index: int) -> bytes:
    from simulation.nwb import write_nwb

    trials = [_spikes(recording) for recording in _trials(experiment, target_index)]
    if not trials:
        raise Http404("No trial of that target has finished.")
    setup, buffer = experiment.setup, io.BytesIO()
    description = (
        f"Optoscribe experiment {experiment.pk}, target index {target_index}: the "
        f"{experiment.decoder_kind} "
        f"decoder's pattern in the {experiment.engine} engine, setup {setup.name} "
        f"({setup.fingerprint}), seed {experiment.seed}."
    )
    write_nwb(
        buffer, runtime.model(setup), trials, description=description, started=experiment.created
    )
    return buffer.getvalue()
