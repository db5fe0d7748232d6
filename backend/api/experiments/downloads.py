import numpy as np
from django.http import HttpResponse, StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.experiments.base import ExperimentRoutes
from backend.experiments import arrays
from backend.experiments.films import FILM_ARRAYS
from backend.experiments.forms import WhichTargetSerializer, WhichTrialsSerializer
from backend.experiments.spikes import nwb_file
from backend.gallery import bundles, tables
from backend.gallery.importing import import_bundle
from backend.gallery.search import SearchSerializer, search
from backend.web import places, responses
from backend.web.requests import uploaded_path, validated
from backend.web.schema import Shape, answers, sends_file

_NAMES = ("all", *arrays.ARRAYS, *FILM_ARRAYS)
_FIGURES = {"png": "image/png", "svg": "image/svg+xml"}
_CSV = "text/csv"


class FigureSerializer(WhichTargetSerializer):
    blurred = serializers.BooleanField(default=False)


class BundleSerializer(Shape):
    file = serializers.FileField()


class Downloads(ExperimentRoutes):
    @sends_file(
        parameters=[OpenApiParameter("name", location="path", enum=_NAMES), WhichTrialsSerializer]
    )
    @action(detail=True, url_path=f"arrays/(?P<name>{'|'.join(_NAMES)})")
    def array(self, request: Request, pk: str, name: str) -> responses.Download:
        """One array as .npy, or all as .npz. What is unfinished is NaN.

        `light` and `frames_hz` are of one target, and are not part of `all`.
        """
        experiment, asked = (
            self.get_object(),
            validated(WhichTrialsSerializer, request.query_params),
        )
        with places.reading():
            if name == "all":
                every = {key: make(experiment) for key, make in arrays.ARRAYS.items()}
                every["convention"] = np.array(experiment.setup.spec.convention)
                return responses.array_download(every, f"experiment-{experiment.pk}")
            stem = f"experiment-{experiment.pk}-{name}"
            if name in FILM_ARRAYS:
                entry = arrays.entry_at(experiment, asked["target_index"])
                return responses.array_download(FILM_ARRAYS[name](entry, asked["trial"]), stem)
            return responses.array_download(arrays.ARRAYS[name](experiment), stem)

    @sends_file(parameters=[WhichTrialsSerializer])
    @action(detail=True)
    def nwb(self, request: Request, pk: str) -> StreamingHttpResponse:
        """One target's trials: every cell's spikes and position, and the light."""
        experiment, asked = (
            self.get_object(),
            validated(WhichTrialsSerializer, request.query_params),
        )
        name = f"experiment-{experiment.pk}-target-{asked['target_index']}.nwb"
        return responses.file_download(nwb_file(experiment, **asked), name)

    @sends_file()
    @action(detail=True, url_path="mozaik-images")
    def mozaik_images(self, request: Request, pk: str) -> HttpResponse:
        """Its patterns in Mozaik's convention, as a ZIP."""
        experiment = self.get_object()
        name = f"experiment-{experiment.pk}-mozaik.zip"
        with places.reading():
            return responses.download(arrays.mozaik_images(experiment), name)

    @sends_file("image/png")
    @action(detail=True)
    def thumbnail(self, request: Request, pk: str) -> HttpResponse:
        experiment = self.get_object()
        return responses.thumbnail(arrays.gallery_panels(experiment), final=experiment.job.finished)

    @sends_file(
        *_FIGURES.values(),
        parameters=[FigureSerializer, OpenApiParameter("kind", location="path", enum=[*_FIGURES])],
    )
    @action(detail=True, url_path=f"figure/(?P<kind>{'|'.join(_FIGURES)})")
    def figure(self, request: Request, pk: str, kind: str) -> HttpResponse:
        """One target, its pattern, the mean evoked map and their difference."""
        from backend.gallery.figures import draw_figure

        experiment, asked = self.get_object(), validated(FigureSerializer, request.query_params)
        entry = arrays.entry_at(experiment, asked["target_index"])
        name = f"experiment-{experiment.pk}-target-{entry.index}.{kind}"
        content = draw_figure(entry, kind, blurred=asked["blurred"])
        return responses.download(content, name, _FIGURES[kind])

    @sends_file(_CSV)
    @action(detail=True)
    def scores(self, request: Request, pk: str) -> HttpResponse:
        """A row for each trial and control."""
        experiment = self.get_object()
        name = f"experiment-{experiment.pk}-scores.csv"
        return responses.download(tables.trial_scores(experiment), name, _CSV)

    @sends_file(_CSV, parameters=[SearchSerializer], operation_id="experiments_table")
    @action(detail=False)
    def table(self, request: Request) -> HttpResponse:
        """A row for each experiment that the search finds."""
        found = search(self.get_queryset(), member(request), request.query_params)
        with places.reading():
            return responses.download(tables.experiment_scores(found), "experiments.csv", _CSV)

    @sends_file()
    @action(detail=True)
    def bundle(self, request: Request, pk: str) -> StreamingHttpResponse:
        """A finished experiment as a ZIP that another installation imports."""
        experiment = self.get_object()
        name = f"experiment-{experiment.pk}.optoscribe.zip"
        return responses.file_download(bundles.write_bundle(experiment), name)

    @extend_schema(request={"multipart/form-data": BundleSerializer})
    @action(detail=False, methods=["post"], url_path="import")
    @answers(201)
    def import_bundle(self, request: Request) -> Response:
        """Store a bundle's experiment as your own."""
        path = uploaded_path(validated(BundleSerializer, request.data)["file"])
        with places.importing():
            experiment = import_bundle(path, member(request))
        return self.answer(experiment, 201)
