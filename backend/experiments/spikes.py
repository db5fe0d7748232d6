"""An experiment's spikes, for the page and for download."""

import tempfile
from typing import IO, Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from backend.errors import ConflictError
from backend.experiments.arrays import entry_at
from backend.experiments.films import require_pattern, trials_of
from backend.experiments.models import DECODED, Experiment, Result
from backend.setups import runtime
from backend.web import places, responses
from backend.web.schema import MapSerializer, Shape, floats
from simulation.errors import DamagedError
from simulation.trials import Spikes

MOST_EXPORTED_SPIKES = 20_000_000


class RasterSerializer(Shape):
    time_ms = floats()
    row = serializers.ListField(child=serializers.IntegerField())
    rows = serializers.IntegerField()


class PopulationSerializer(Shape):
    name = serializers.CharField()
    raster = RasterSerializer()
    rate_hz = floats()


class FrameSerializer(MapSerializer):
    start_ms = serializers.IntegerField()
    stop_ms = serializers.IntegerField()


class SpikesSerializer(Shape):
    time_ms = floats()
    populations = PopulationSerializer(many=True)
    frames = FrameSerializer(many=True)


def _trials(experiment: Experiment, target_index: int) -> QuerySet[Result]:
    own = Result.objects.filter(entry__experiment=experiment, entry__index=target_index)
    return own.filter(condition=DECODED).order_by("number")


def spike_fields(experiment: Experiment, target_index: int, trial: int) -> dict[str, Any]:
    result = get_object_or_404(_trials(experiment, target_index), number=trial)
    with places.reading():
        if (spikes := result.spikes()) is None:
            raise DamagedError(result.path)
        return _views(experiment, spikes)


def _views(experiment: Experiment, spikes: Spikes) -> dict[str, Any]:
    from simulation import spike_views

    model, populations = runtime.model(experiment.setup), []
    duration_ms = experiment.duration_ms
    for name, population in model.cortex.population.items():
        own = spike_views.of_population(model, spikes, name)
        raster = spike_views.raster(model, own, name)
        time_ms, rate_hz = spike_views.population_rate(own, population.count, duration_ms)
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
        for frame in spike_views.film(model, spikes, duration_ms)
    ]
    return {"time_ms": time_ms.tolist(), "populations": populations, "frames": frames}


def _whole_trials(results: list[Result]) -> dict[int, Spikes]:
    trials, count = {}, 0
    for result in results:
        if spikes := result.spikes():
            trials[result.number], count = spikes, count + len(spikes.cell)
        if count > MOST_EXPORTED_SPIKES:
            raise ConflictError(
                f"These trials hold over {MOST_EXPORTED_SPIKES:,} spikes, the most for one NWB "
                "file. Ask for one `trial` at a time, or use the bundle, which has them all."
            )
    return trials


def nwb_file(experiment: Experiment, target_index: int, trial: int | None) -> IO[bytes]:
    """An open temporary file."""
    from simulation.nwb import write_nwb

    setup, entry = experiment.setup, entry_at(experiment, target_index)
    results = trials_of(entry, trial)
    whose = (
        "a member's own light"
        if experiment.own_light
        else f"the {experiment.decoder_kind} decoder's pattern"
    )
    with places.reading():
        if not (trials := _whole_trials(results)):
            raise Http404("No trial of that target has finished, or is whole.")
        description = (
            f"Optoscribe experiment {experiment.pk}, target index {target_index}: "
            f"{whose} in the {experiment.engine} engine, setup "
            f"{setup.name} ({setup.fingerprint}), seed {experiment.seed}."
        )
        if damaged := [str(each.number) for each in results if each.number not in trials]:
            description += f" These trials were damaged, and are left out: {', '.join(damaged)}."
        file, model = tempfile.TemporaryFile(), runtime.model(setup)  # noqa: SIM115
        write_nwb(
            file,
            model,
            require_pattern(entry).shown(setup.spec),
            [*trials.values()],
            description=description,
            started=experiment.created,
        )
    return file
