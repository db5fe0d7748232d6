from django.db.models import QuerySet
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.api.resumable import ResumableViewSet
from backend.experiments import forms, serializers
from backend.experiments.models import Experiment
from backend.web.requests import validated


class ExperimentRoutes(ResumableViewSet[Experiment]):
    queryset = Experiment.objects.none()
    serializer_class = serializers.ExperimentSerializer

    def get_queryset(self) -> QuerySet[Experiment]:
        return serializers.experiments(member(self.request))

    def answer(self, experiment: Experiment, status: int = 200) -> Response:
        """With its state as it is now stored."""
        return Response(self.get_serializer(self.get_queryset().get(pk=experiment.pk)).data, status)

    def target_index(self) -> int:
        return int(
            validated(forms.WhichTargetSerializer, self.request.query_params)["target_index"]
        )
