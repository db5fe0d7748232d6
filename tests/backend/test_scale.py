import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from backend.decoders.models import DecoderRow
from backend.experiments.models import Entry, Experiment
from backend.jobs.models import Job
from backend.setups.models import SetupRow
from backend.targets.models import Target
from benchmarks.crowd import multiply


@pytest.mark.parametrize(
    "path",
    [
        "/gallery/",
        "/gallery/?q=i&sort=mse",
        "/api/v1/experiments/?q=i",
        "/api/v1/experiments/table/",
        "/api/v1/queue/",
    ],
)
def test_the_number_of_queries_does_not_grow(admin_client, admin_user, path):
    setup = SetupRow.named("tiny")
    original = Experiment.objects.create(
        **{"setup": setup, "owner": admin_user, "title": "First", "scores": {}},
        **{"trials": 1, "seed": 0, "controls": False, "job": Job.objects.create()},
        decoder=DecoderRow.objects.create(setup=setup, name="d", settings={}),
    )
    target = Target.objects.create(setup=setup, has_pattern=False)
    Entry.objects.create(experiment=original, index=0, target=target)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert admin_client.get(path).status_code == 200
        return len(captured)

    few = queries()
    multiply(original, 150)
    Job.objects.update(status="queued")
    assert queries() == few
