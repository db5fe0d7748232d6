from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import include, path
from rest_framework.routers import SimpleRouter

from backend import pages
from backend.experiments.api import ExperimentViewSet, PatternViewSet
from backend.setups.api import SetupViewSet
from backend.targets.api import TargetViewSet

api = SimpleRouter()
api.register("setups", SetupViewSet, "setup")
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
    path("setups/", pages.setups, name="setups"),
    path("accounts/", include("backend.accounts.urls")),
    path("api/v1/", include(api.urls)),
    path("healthz", health),
]
