from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import include, path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import SimpleRouter

from backend import pages
from backend.accounts.api import InvitationViewSet, MemberViewSet, TokenViewSet
from backend.bin.api import BinViewSet
from backend.datasets import pages as dataset_pages
from backend.datasets.api import DatasetViewSet
from backend.decoders import pages as decoder_pages
from backend.decoders.api import DecoderViewSet, LeaderboardViewSet, TrainingViewSet
from backend.experiments.api.decoding import DecodingViewSet
from backend.experiments.api.experiments import ExperimentViewSet
from backend.experiments.api.patterns import PatternViewSet
from backend.gallery import pages as gallery_pages
from backend.gallery.batches import BatchViewSet
from backend.overview import QueueViewSet
from backend.setups.api import EngineViewSet, SetupViewSet
from backend.targets.api import TargetViewSet, UploadViewSet
from backend.vision import pages as vision_pages
from backend.vision.api.encoders import EncoderViewSet
from backend.vision.api.pathways import PathwayViewSet
from backend.vision.api.percepts import PerceptViewSet
from backend.vision.api.recordings import RecordingViewSet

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

handler404 = "backend.errors.not_found"


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    connection.ensure_connection()
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("", pages.workbench, name="workbench"),
    path("draw/", pages.draw, name="draw"),
    path("experiments/<int:pk>/", pages.workbench, name="experiment"),
    path("gallery/", gallery_pages.gallery, name="gallery"),
    path("compare/", gallery_pages.compare, name="compare"),
    path("batches/<int:pk>/", gallery_pages.batch, name="batch"),
    path("bin/", TemplateView.as_view(template_name="bin.html"), name="bin"),
    path("queue/", TemplateView.as_view(template_name="queue.html"), name="queue"),
    path("datasets/", dataset_pages.datasets, name="datasets"),
    path("datasets/<int:pk>/", dataset_pages.dataset, name="dataset"),
    path("decoders/", decoder_pages.decoders, name="decoders"),
    path("trainings/<int:pk>/", decoder_pages.training, name="training"),
    path("percepts/", vision_pages.percepts, name="percepts"),
    path("percepts/<int:pk>/", vision_pages.percepts, name="percept"),
    path("encoders/", vision_pages.encoders, name="encoders"),
    path("encoders/<int:pk>/", vision_pages.encoder, name="encoder"),
    path("recordings/<int:pk>/", vision_pages.recording, name="recording"),
    path("pathways/<int:pk>/", vision_pages.pathway, name="pathway"),
    path("setups/", pages.setups, name="setups"),
    path("accounts/", include("backend.accounts.urls")),
    path("api/docs/", TemplateView.as_view(template_name="api.html"), name="api-docs"),
    path("api/schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("api/v1/", include(api.urls)),
    path("healthz", health),
]
