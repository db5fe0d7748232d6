from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend import responses
from backend.accounts.authentication import member, require_control
from backend.experiments import confirmation, serializers
from backend.experiments.arrays import ARRAYS, gallery_panels, mozaik_images
from backend.experiments.limits import unpack
from backend.experiments.models import Experiment, Pattern, Recording
from backend.experiments.patterns import patterns_for
from backend.experiments.spikes import nwb_file, spike_fields
from backend.experiments.submission import find_targets, submit_experiment
from backend.requests import validated
from backend.setups import runtime
from backend.setups.preparation import ensure_preparing

_LOG_BYTES = 30_000


def _pattern_fields(pattern: Pattern) -> dict[str, Any]:
    return {
        "id": pattern.pk,
        "target": pattern.target_id,
        "decoder_id": pattern.decoder_id,
        "limits": pattern.limits,
        "light": pattern.light,
        "pattern": responses.as_rows(pattern.array("pattern"), 4),
    }


class PatternViewSet(viewsets.GenericViewSet[Pattern]):
    queryset = Pattern.objects.all()

    def create(self, request: Request) -> Response:
        values = validated(serializers.NewPatternSerializer, request.data)
        (target,), name = find_targets([values["target"]]), values["decoder"]
        if (decoder := target.setup.find_decoder(name)) is None:
            ensure_preparing(target.setup)
            raise runtime.not_ready(target.setup, f"the {name} decoder")
        return Response(
            _pattern_fields(patterns_for([target], decoder, values["limits"])[0]), status=201
        )

    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(_pattern_fields(self.get_object()))

    @action(detail=True)
    def prediction(self, request: Request, pk: str) -> Response:
        pattern = self.get_object()
        setup = pattern.target.setup
        limits = unpack(pattern.limits, setup.spec)
        rates_hz, scores, out_of_reach = runtime.forecaster(setup).forecast(
            pattern.target.array("rates_hz"), pattern.array("pattern"), limits
        )
        beyond = {
            reason: {
                "share": bins[limits.bins(setup.spec)].mean(),
                "bins": bins.astype(int).tolist(),
            }
            for reason, bins in out_of_reach.items()
        }
        maps = responses.map_fields(rates_hz, setup.spec.grid)
        return Response({**maps, "scores": scores, "out_of_reach": beyond})

    @action(detail=True)
    def array(self, request: Request, pk: str) -> HttpResponse:
        pattern = self.get_object()
        return responses.array_download(pattern.array("pattern"), f"pattern-{pattern.pk}")


class ExperimentViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Experiment]
):
    serializer_class = serializers.ExperimentSerializer

    def get_queryset(self) -> QuerySet[Experiment]:
        return serializers.experiments()

    def create(self, request: Request) -> Response:
        values = validated(serializers.NewExperimentSerializer, request.data)
        return self._created(submit_experiment(member(request), **values))

    def _created(self, experiment: Experiment) -> Response:
        return Response(
            self.get_serializer(self.get_queryset().get(pk=experiment.pk)).data, status=201
        )

    def _to_confirm(self, given: Any) -> tuple[Experiment, int]:
        experiment, values = self.get_object(), validated(serializers.ConfirmationSerializer, given)
        return experiment, values.get("trials", experiment.trials)

    @action(detail=True)
    def estimate(self, request: Request, pk: str) -> Response:
        return Response(confirmation.estimate(*self._to_confirm(request.query_params)))

    @action(detail=True, methods=["post"])
    def confirm(self, request: Request, pk: str) -> Response:
        experiment, trials = self._to_confirm(request.data)
        return self._created(confirmation.confirm(experiment, member(request), trials))

    @action(detail=True)
    def comparison(self, request: Request, pk: str) -> Response:
        index = validated(serializers.WhichTrialSerializer, request.query_params)["target_index"]
        return Response(confirmation.comparison(self.get_object(), index))

    @action(detail=True)
    def log(self, request: Request, pk: str) -> Response:
        if not (path := self.get_object().log_path).exists():
            return Response({"text": ""})
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - _LOG_BYTES, 0))
            return Response({"text": file.read().decode(errors="replace")})

    @action(detail=True, url_path="mozaik-images")
    def mozaik_images(self, request: Request, pk: str) -> HttpResponse:
        experiment = self.get_object()
        return responses.download(
            mozaik_images(experiment), f"experiment-{experiment.pk}-mozaik.zip"
        )

    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        experiment = self.get_object()
        require_control(request, experiment.owner)
        experiment.job.cancel()
        return Response(self.get_serializer(experiment).data)

    @action(detail=True)
    def trials(self, request: Request, pk: str) -> Response:
        recordings = Recording.objects.filter(entry__experiment=self.get_object()).select_related(
            "entry"
        )
        return Response(
            [serializers.recording_fields(recording) for recording in recordings.order_by("pk")]
        )

    @action(detail=True, url_path=f"arrays/(?P<name>all|{'|'.join(ARRAYS)})")
    def array(self, request: Request, pk: str, name: str) -> HttpResponse:
        experiment = self.get_object()
        if name == "all":
            return responses.array_download(
                {key: make(experiment) for key, make in ARRAYS.items()},
                f"experiment-{experiment.pk}",
            )
        return responses.array_download(
            ARRAYS[name](experiment), f"experiment-{experiment.pk}-{name}"
        )

    @action(detail=True)
    def spikes(self, request: Request, pk: str) -> Response:
        which = validated(serializers.WhichTrialSerializer, request.query_params)
        return Response(spike_fields(self.get_object(), **which))

    @action(detail=True)
    def nwb(self, request: Request, pk: str) -> HttpResponse:
        experiment = self.get_object()
        index = validated(serializers.WhichTrialSerializer, request.query_params)["target_index"]
        return responses.download(
            nwb_file(experiment, index), f"experiment-{experiment.pk}-target-{index}.nwb"
        )

    @action(detail=True)
    def thumbnail(self, request: Request, pk: str) -> HttpResponse:
        experiment = self.get_object()
        return responses.thumbnail(gallery_panels(experiment), final=experiment.job.finished)
