"""Running the same targets against several decoders and limits on light."""

from itertools import product

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.authentication import member
from backend.experiments import privacy
from backend.experiments.forms import RunSerializer
from backend.experiments.models import Batch
from backend.experiments.serializers import ExperimentSerializer, experiments
from backend.experiments.submission import submit_experiment
from backend.web.requests import fresh_seed, validated
from simulation.errors import InputError

MAX_EXPERIMENTS = 48


class NewBatchSerializer(RunSerializer):
    decoders = serializers.ListField(child=serializers.CharField(), allow_empty=False)
    max_mean_drives = serializers.ListField(
        child=serializers.FloatField(), default=list, help_text="Each decoder runs under each."
    )


class BatchSerializer(serializers.ModelSerializer[Batch]):
    experiments = ExperimentSerializer(many=True)

    class Meta:
        model = Batch
        fields = ("id", "title", "experiments")


class BatchViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Batch]
):
    """Experiments on the same targets, with different decoders or limits on mean light."""

    queryset = Batch.objects.none()
    serializer_class = BatchSerializer

    def get_queryset(self) -> QuerySet[Batch]:
        user = member(self.request)
        batches = Batch.objects.filter(pk__in=privacy.experiments(user).values("batch"))
        own = Prefetch("experiments", experiments(user).order_by("pk"))
        return batches.prefetch_related(own).order_by("-pk")

    @extend_schema(request=NewBatchSerializer)
    def create(self, request: Request) -> Response:
        """Queue them, where they keep no single verification waiting."""
        values = {"seed": fresh_seed(), **validated(NewBatchSerializer, request.data)}
        decoders, limits = dict.fromkeys(values.pop("decoders")), values.pop("limits")
        drives = sorted(set(values.pop("max_mean_drives")))
        bounds = [{"max_mean_drive": drive} for drive in drives] or [{}]
        if (count := len(decoders) * len(bounds)) > MAX_EXPERIMENTS:
            raise InputError(f"That is {count} experiments. A batch has {MAX_EXPERIMENTS} at most.")
        with transaction.atomic():
            batch = Batch.objects.create()
            for decoder, bound in product(decoders, bounds):
                batch.title = submit_experiment(
                    member(request),
                    decoder=decoder,
                    limits=limits | bound,
                    batch=batch,
                    controls=False,
                    in_background=True,
                    **values,
                ).title
            batch.save()
        return Response(self.get_serializer(self.get_queryset().get(pk=batch.pk)).data, status=201)
