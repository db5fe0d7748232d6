"""Preparing a setup, step by step. The site and the commands share this, and skip what is done."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.db import transaction

from backend import home
from backend.jobs import queue
from backend.jobs.lease import Lease
from backend.setups import runtime, steps
from backend.setups.models import Decoder, Setup
from decoder import schedule


@dataclass(frozen=True)
class Step:
    name: str
    label: str
    #: About how many seconds it takes for `small` on two cores. It only weights the progress bar.
    cost: float
    is_done: Callable[[], bool]
    run: Callable[[steps.Progress], None]


def _level(setup: Setup, level: schedule.Level, first: int) -> Iterator[Step]:
    rounds = level.rounds
    for round_ in rounds[first:]:
        dataset = steps.dataset_name(round_)
        label = f"Fitting the optimised decoder, round {round_.number + 1} of {len(rounds)}"
        yield Step(
            dataset,
            f"{label}: simulating",
            round_.chunks * (3.2 if round_.number else 2.3),
            setup.datasets.filter(name=dataset).exists,
            partial(steps.simulate_round, setup, round_),
        )
        yield Step(
            f"{dataset}-training",
            f"{label}: training",
            0.08 * round_.epochs * sum(r.chunks for r in rounds[: round_.number + 1]),
            setup.decoders.filter(name=f"optimised-{level.name}").exists
            if round_ == rounds[-1]
            else steps.checkpoint(setup, round_.number).exists,
            partial(steps.train_round, setup, level, round_),
        )
    yield Step(
        f"instant-{level.name}",
        "Training the instant decoder",
        0.2 * level.instant_epochs * sum(r.chunks for r in rounds),
        setup.decoders.filter(name=f"instant-{level.name}").exists,
        partial(steps.train_instant, setup, level),
    )


def plan(setup: Setup, *, full: bool = False) -> list[Step]:
    row = Setup.objects.filter(pk=setup.pk)
    return [
        Step(
            "cortex",
            "Building the cortex",
            12,
            row.exclude(fingerprint="").exists,
            partial(steps.build, setup),
        ),
        Step(
            "samples",
            "Computing sample targets",
            7,
            row.filter(has_samples=True).exists,
            partial(steps.add_samples, setup),
        ),
        Step(
            "reference",
            "Simulating the controls",
            9,
            row.filter(has_reference=True).exists,
            partial(steps.simulate_reference, setup),
        ),
        Step(
            "proportional",
            "Fitting the proportional decoder",
            10,
            setup.decoders.filter(name="proportional").exists,
            partial(steps.fit_proportional, setup),
        ),
        *_level(setup, schedule.STARTER, 0),
        *(_level(setup, schedule.FULL, len(schedule.STARTER.rounds)) if full else ()),
    ]


def prepare(
    setup: Setup, report: Callable[[str, float], None], *, full: bool = False, until: str = ""
) -> None:
    """Run the steps that are left, up to and including the one named `until`."""
    planned = plan(setup, full=full)
    if until:
        planned = planned[: [step.name for step in planned].index(until) + 1]
    left = [step for step in planned if not step.is_done()]
    total, spent = sum(step.cost for step in left), 0.0
    for step in left:

        def progress(fraction: float, step: Step = step, spent: float = spent) -> None:
            report(step.label, (spent + fraction * step.cost) / total)

        progress(0)
        # A command and the site may prepare at once. Whoever comes second finds the step done.
        with home.lock(settings.HOME, f"setup-{setup.pk}-{step.name}"):
            setup.refresh_from_db()
            if not step.is_done():
                step.run(progress)
        spent += step.cost
    setup.refresh_from_db()


def prepared_decoder(setup: Setup, name: str, report: Callable[[str, float], None]) -> Decoder:
    """The decoder of that name, fitted now if it has to be."""
    if decoder := setup.find_decoder(name):
        return decoder
    last_steps = {
        "proportional": "proportional",
        "optimised": f"{steps.dataset_name(schedule.STARTER.rounds[-1])}-training",
        "instant": "instant-starter",
    }
    prepare(setup, report, until=last_steps[name])
    return prepared_decoder(setup, name, report)


def is_prepared(setup: Setup, *, full: bool = False) -> bool:
    return plan(setup, full=full)[-1].is_done()


@transaction.atomic
def ensure_preparing(setup: Setup, *, full: bool = False) -> None:
    """Queue the preparation, unless it is done or under way."""
    setup.refresh_from_db()
    if is_prepared(setup, full=full):
        return
    if full and setup.job and setup.job.kind != "prepare-full":
        setup.job.cancel()  # the longer job goes on from where this one is
    if setup.job is None or setup.job.finished:
        setup.job = queue.submit("prepare-full" if full else "prepare", "training")
        setup.save(update_fields=["job"])


def ready_decoder(setup: Setup, name: str) -> Decoder:
    """For a request, which cannot wait for it to be fitted."""
    if (stored := setup.find_decoder(name)) is None:
        ensure_preparing(setup)
        raise runtime.not_ready(setup, f"the {name} decoder")
    return stored


def prepare_job(lease: Lease) -> None:
    prepare(Setup.objects.get(job=lease.job_id), lease.report)


def prepare_full_job(lease: Lease) -> None:
    prepare(Setup.objects.get(job=lease.job_id), lease.report, full=True)
