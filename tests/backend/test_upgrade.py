"""What release 0.1.0 stored opens in this one."""

from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from backend.experiments import privacy
from backend.experiments.serializers import ExperimentSerializer, experiments
from backend.jobs import queue
from backend.setups.models import SetupRow
from simulation.spec import PRESETS

FIRST_RELEASE = [(app, "0001_initial") for app in ("jobs", "setups", "targets", "experiments")]


def test_rows_of_the_first_release_migrate(transactional_db):
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes()
    MigrationExecutor(connection).migrate(FIRST_RELEASE)
    apps = MigrationExecutor(connection).loader.project_state(FIRST_RELEASE).apps

    def create(model, **fields):
        return apps.get_model(model).objects.create(**fields)

    setup = create("setups.Setup", name="tiny", settings=asdict(PRESETS["tiny"]))
    create("setups.Dataset", setup=setup, name="calibration-1", pairs=896)
    decoder = create(
        "setups.Decoder", setup=setup, kind="optimised", name="optimised-starter", settings={}
    )
    target = create("targets.Target", setup=setup, name="F", has_pattern=False)
    pattern = create("experiments.Pattern", target=target, decoder=decoder, light={})
    create(
        "experiments.Experiment",
        **{"setup": setup, "decoder": decoder, "trials": 1, "seed": 0, "controls": True},
        owner=create("auth.User", username="ada"),
        job=(job := create("jobs.Job", lane="verification")),
        scores={"mse": {"mean": 0.02}, "error_removed": None},
    )
    MigrationExecutor(connection).migrate(latest)

    assert queue.claim_next("verification", "w").job_id == job.pk

    setup = SetupRow.named("tiny")
    assert (setup.datasets.get().status, setup.datasets.get().origin) == ("done", "calibration")
    assert setup.needs_upgrade
    assert privacy.patterns(User.objects.get()).get().pk == pattern.pk
    state = ExperimentSerializer(experiments(User.objects.get()).get()).data
    assert (state["limits"], state["transfer"], state["private"]) == ({}, False, False)
    assert list(experiments(User.objects.get()).values_list("mse", "error_removed")) == [
        (0.02, None)
    ]
