from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import include, path
from rest_framework.routers import SimpleRouter

from backend import pages
from backend.datasets import pages as dataset_pages
from backend.datasets.api import DatasetViewSet
from backend.decoders import pages as decoder_pages
from backend.decoders.api import DecoderViewSet, LeaderboardViewSet, TrainingViewSet
from backend.experiments.api import ExperimentViewSet, PatternViewSet
from backend.setups.api import SetupViewSet
from backend.targets.api import TargetViewSet

api = SimpleRouter()
api.register("setups", SetupViewSet, "setup")
api.register("datasets", DatasetViewSet, "dataset")
api.register("decoders", DecoderViewSet, "decoder")
api.register("trainings", TrainingViewSet, "training")
api.register("leaderboards", LeaderboardViewSet, "leaderboard")
api.register("targets", TargetViewSet, "target")
api.register("patterns", PatternViewSet, "pattern")
api.register("experiments", ExperimentViewSet, "experiment")


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    connection.ensure_connection()
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("", pages.workbench, name="workbench"),
    path("experiments/<int:pk>/", pages.workbench, name="experiment"),
    path("gallery/", pages.gallery, name="gallery"),
    path("datasets/", dataset_pages.datasets, name="datasets"),
    path("datasets/<int:pk>/", dataset_pages.dataset, name="dataset"),
    path("decoders/", decoder_pages.decoders, name="decoders"),
    path("trainings/<int:pk>/", decoder_pages.training, name="training"),
    path("setups/", pages.setups, name="setups"),
    path("accounts/", include("backend.accounts.urls")),
    path("api/v1/", include(api.urls)),
    path("healthz", health),
]
