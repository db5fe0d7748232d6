from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import include, path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import SimpleRouter

from backend.api.accounts import InvitationViewSet, MemberViewSet, TokenViewSet
from backend.api.batches import BatchViewSet
from backend.api.bin import BinViewSet
from backend.api.datasets import DatasetViewSet
from backend.api.decoders import DecoderViewSet, LeaderboardViewSet, TrainingViewSet
from backend.api.experiments.decoding import DecodingViewSet
from backend.api.experiments.experiments import ExperimentViewSet
from backend.api.experiments.patterns import PatternViewSet
from backend.api.queue import QueueViewSet
from backend.api.setups import EngineViewSet, SetupViewSet
from backend.api.targets.routes import TargetViewSet, UploadViewSet
from backend.api.vision.encoders import EncoderViewSet
from backend.api.vision.pathways import PathwayViewSet
from backend.api.vision.percepts import PerceptViewSet
from backend.api.vision.recordings import RecordingViewSet
from backend.pages import datasets, decoders, gallery, setups, vision, workbench

api = SimpleRouter()
api.register("setups", SetupViewSet, "setup")
api.register("engines", EngineViewSet, "engine")
api.register("datasets", DatasetViewSet, "dataset")
api.register("decoders", DecoderViewSet, "decoder")
api.register("trainings", TrainingViewSet, "training")
api.register("leaderboards", LeaderboardViewSet, "leaderboard")
api.register("targets", TargetViewSet, "target")
api.register("uploads", UploadViewSet, "upload")
api.register("decode", DecodingViewSet, "decode")
api.register("patterns", PatternViewSet, "pattern")
api.register("experiments", ExperimentViewSet, "experiment")
api.register("batches", BatchViewSet, "batch")
api.register("recordings", RecordingViewSet, "recording")
api.register("encoders", EncoderViewSet, "encoder")
api.register("pathways", PathwayViewSet, "pathway")
api.register("percepts", PerceptViewSet, "percept")
api.register("queue", QueueViewSet, "queue")
api.register("bin", BinViewSet, "bin")
api.register("tokens", TokenViewSet, "token")
api.register("invitations", InvitationViewSet, "invitation")
api.register("members", MemberViewSet, "member")

handler404 = "backend.web.errors.not_found"


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    connection.ensure_connection()
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("", workbench.workbench, name="workbench"),
    path("draw/", workbench.draw, name="draw"),
    path("experiments/<int:pk>/", workbench.workbench, name="experiment"),
    path("gallery/", gallery.gallery, name="gallery"),
    path("compare/", gallery.compare, name="compare"),
    path("batches/<int:pk>/", gallery.batch, name="batch"),
    path("bin/", TemplateView.as_view(template_name="bin.html"), name="bin"),
    path("queue/", TemplateView.as_view(template_name="queue.html"), name="queue"),
    path("datasets/", datasets.datasets, name="datasets"),
    path("datasets/<int:pk>/", datasets.dataset, name="dataset"),
    path("decoders/", decoders.decoders, name="decoders"),
    path("trainings/<int:pk>/", decoders.training, name="training"),
    path("percepts/", vision.percepts, name="percepts"),
    path("percepts/<int:pk>/", vision.percepts, name="percept"),
    path("encoders/", vision.encoders, name="encoders"),
    path("encoders/<int:pk>/", vision.encoder, name="encoder"),
    path("recordings/<int:pk>/", vision.recording, name="recording"),
    path("pathways/<int:pk>/", vision.pathway, name="pathway"),
    path("setups/", setups.setups, name="setups"),
    path("setups/<slug:name>/", setups.setup, name="setup"),
    path("accounts/", include("backend.accounts.urls")),
    path("api/docs/", TemplateView.as_view(template_name="api.html"), name="api-docs"),
    path("api/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/v1/", include(api.urls)),
    path("healthz", health),
]
