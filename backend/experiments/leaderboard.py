"""Every decoder of a setup on the same targets. Each standing is an ordinary experiment."""

from typing import TYPE_CHECKING, Any

from django.contrib.auth.models import User
from django.db import transaction

from backend.experiments.models import Experiment
from backend.experiments.submission import submit_experiment
from backend.fitting.preparation import ensure_preparing
from backend.jobs.models import Status
from backend.jobs.serializers import JobSerializer
from backend.setups import runtime
from backend.setups.models import SetupRow
from backend.targets.models import Target
from backend.web import places
from decoder.kinds import PROPORTIONAL
from simulation import pictures
from simulation.engines.registry import DEFAULT_ENGINE

if TYPE_CHECKING:
    from simulation.samples import Sample

TARGETS, TRIALS = 24, 3
_SEED = 2028, 0, 0, 1  # of four parts, so that no dataset draws the same pictures


def computed_targets(setup: SetupRow) -> list[Sample]:
    """Single trials under generated pictures with the statistics of photographs."""
    from simulation.samples import Sample

    with places.computing():
        shown = pictures.generate(pictures.NATURAL, TARGETS, setup.spec.led_count, seed=_SEED)
        shown *= setup.spec.white_drive
        maps_hz = runtime.engine(setup).rates_hz(shown, seed=0, stream="target")[:, 0]
    return [Sample(f"Leaderboard target {n + 1}", maps_hz[n], shown[n]) for n in range(TARGETS)]


def _targets(setup: SetupRow) -> list[int]:
    stored = setup.targets.filter(on_leaderboard=True).order_by("pk")
    if stored.count() < TARGETS:
        computed = computed_targets(setup)
        with transaction.atomic():
            for name, rates_hz, pattern, _ in computed[stored.count() :]:
                Target.store(setup, name, rates_hz, pattern, kind="trial", on_leaderboard=True)
    return list(stored.values_list("pk", flat=True))


def _experiments(setup: SetupRow) -> dict[int | None, Experiment]:
    """The latest for each decoder. Its scores are the whole lab's, and stand even from the bin."""
    experiments = setup.experiments.filter(on_leaderboard=True, private=False)
    return {
        experiment.decoder_id: experiment
        for experiment in experiments.select_related("job").order_by("pk")
    }


def update(setup: SetupRow, user: User) -> None:
    """Queue an experiment for each decoder that lacks one."""
    ensure_preparing(setup, user)
    targets = _targets(setup)
    with transaction.atomic():
        known = _experiments(setup)
        for decoder in setup.decoders.kept():
            earlier = known.get(decoder.pk)
            if earlier is None or earlier.job.status in (Status.FAILED, Status.CANCELLED):
                submit_experiment(
                    user,
                    targets=targets,
                    decoder=str(decoder.pk),
                    engine=DEFAULT_ENGINE,
                    trials=TRIALS,
                    seed=0,
                    controls=decoder.name == PROPORTIONAL.name,
                    title=f"Leaderboard: {decoder.name}",
                    on_leaderboard=True,
                    in_background=True,
                )


def standings(setup: SetupRow) -> dict[str, Any]:
    """Decoders from best to worst, then those without scores."""
    known, rows, controls = _experiments(setup), list[dict[str, Any]](), dict[str, Any]()
    for decoder in setup.decoders.kept():
        experiment = known.get(decoder.pk)
        scores = experiment.scores if experiment and experiment.job.status == Status.DONE else None
        if experiment and scores:
            own = scores.pop("controls")
            controls = own if experiment.controls else controls
        rows.append(
            {
                **{name: getattr(decoder, name) for name in ("id", "name", "kind", "transfer")},
                "owner": decoder.owner and decoder.owner.username,
                "built_in": decoder.is_built_in,
                "experiment": experiment.pk if experiment and not experiment.deleted else None,
                "job": experiment and JobSerializer(experiment.job).data,
                "scores": scores,
            }
        )

    def rank(row: dict[str, Any]) -> float:
        removed = row["scores"] and row["scores"]["error_removed"]
        return -removed["mean"] if removed else float("inf")

    controls.pop(PROPORTIONAL.name, None)  # which is among the decoders
    return {
        "setup": setup.name,
        "targets": TARGETS,
        "trials": TRIALS,
        "decoders": sorted(rows, key=rank),
        "controls": controls,
    }
