"""Preparing a setup, step by step. The site and the commands share this, and skip what is done."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from django.contrib.auth.models import User
from django.db import transaction

from backend.decoders.models import DecoderRow
from backend.decoders.names import find_decoder
from backend.errors import ConflictError
from backend.fitting import steps
from backend.jobs import queue
from backend.jobs.models import Status
from backend.setups import building, runtime
from backend.setups.models import SetupRow
from decoder import schedule
from decoder.kinds import ANTOLIK, INSTANT, OPTIMISED, PROPORTIONAL
from simulation.errors import DamagedError

Report = Callable[[str, float], None]


@dataclass(frozen=True)
class Step:
    name: str
    label: str
    #: About how many seconds it takes for `small` on two cores. It only weights the progress bar.
    cost: float
    is_done: Callable[[], bool]
    run: Callable[[steps.Progress], None]
    #: Whether it goes on from where it was stopped, and so may give up its turn half way.
    resumes: bool = False
    #: The kind of decoder that it ends in, if any.
    fits: str = ""


def _level(setup: SetupRow, level: schedule.Level, first: int) -> Iterator[Step]:
    rounds = level.rounds
    for round_ in rounds[first:]:
        dataset = steps.dataset_name(round_)
        label = f"Fitting the optimised decoder, round {round_.number + 1} of {len(rounds)}"
        yield Step(
            dataset,
            f"{label}: simulating",
            round_.chunks * (3.2 if round_.number else 2.3),
            partial(steps.has_round, setup, round_),
            partial(steps.simulate_round, setup, round_),
            resumes=True,
        )
        yield Step(
            f"{dataset}-training",
            f"{label}: training",
            0.08 * round_.epochs * sum(r.chunks for r in rounds[: round_.number + 1]),
            setup.decoders.filter(name=OPTIMISED.name_at(level)).exists
            if round_ == rounds[-1]
            else steps.checkpoint(setup, round_.number).exists,
            partial(steps.train_round, setup, level, round_),
            resumes=True,
            fits=OPTIMISED.name if round_ == rounds[-1] else "",
        )
    yield Step(
        INSTANT.name_at(level),
        "Training the instant decoder",
        0.2 * level.instant_epochs * sum(r.chunks for r in rounds),
        setup.decoders.filter(name=INSTANT.name_at(level)).exists,
        partial(steps.train_instant, setup, level),
        resumes=True,
        fits=INSTANT.name,
    )


def plan(setup: SetupRow, *, full: bool = False) -> list[Step]:
    row = SetupRow.objects.filter(pk=setup.pk)
    return [
        Step(
            building.STEP,
            building.LABEL,
            12,
            row.exclude(fingerprint="").exists,
            lambda _: building.build(setup),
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
            PROPORTIONAL.name,
            "Fitting the proportional decoder",
            10,
            setup.decoders.filter(name=PROPORTIONAL.name).exists,
            partial(steps.fit_proportional, setup),
            fits=PROPORTIONAL.name,
        ),
        Step(
            ANTOLIK.name,
            "Calibrating Antolík's protocol",
            4,
            setup.decoders.filter(name=ANTOLIK.name).exists,
            partial(steps.fit_antolik, setup),
            fits=ANTOLIK.name,
        ),
        *_level(setup, schedule.STARTER, 0),
        *(_level(setup, schedule.FULL, len(schedule.STARTER.rounds)) if full else ()),
    ]


def prepare(
    setup: SetupRow,
    report: Report,
    *,
    full: bool = False,
    until: str = "",
    checkpoint: Report | None = None,
) -> None:
    """Run the steps that are left, up to and including the one that fits the kind `until`.

    Where stopping would lose nothing, `checkpoint` is called in place of `report`.
    """
    planned, pause = plan(setup, full=full), checkpoint or report
    if until:
        planned = planned[: [step.fits for step in planned].index(until) + 1]
    left, total = [step for step in planned if not step.is_done()], sum(s.cost for s in planned)
    spent = total - sum(step.cost for step in left)
    for step in left:

        def progress(fraction: float, step: Step = step, spent: float = spent) -> None:
            (pause if step.resumes else report)(step.label, (spent + fraction * step.cost) / total)

        pause(step.label, spent / total)
        with building.step_lock(setup, step.name):
            setup.refresh_from_db()
            if not step.is_done():
                step.run(progress)
        spent += step.cost
    setup.refresh_from_db()


def prepared_decoder(
    setup: SetupRow, name: str, report: Report, checkpoint: Report | None = None
) -> DecoderRow:
    """The decoder of that name, fitted now if it has to be."""
    if decoder := find_decoder(setup, name):
        return decoder
    prepare(setup, report, until=name, checkpoint=checkpoint)
    return prepared_decoder(setup, name, report)


def known_damage(setup: SetupRow) -> str:
    """What is wrong with the files that its preparation made, as far as a quick look tells."""
    paths = [decoder.path for decoder in setup.decoders.all() if decoder.is_prepared]
    paths += setup.built_folders
    paths += [setup.reference_path] * setup.has_reference
    missing = (DamagedError(path).finding for path in paths if not path.exists())
    return setup.damage or next(missing, "")


def is_prepared(setup: SetupRow, *, full: bool = False) -> bool:
    best = schedule.FULL if full else schedule.STARTER
    names = {PROPORTIONAL.name, ANTOLIK.name, OPTIMISED.name_at(best), INSTANT.name_at(best)}
    return setup.decoders.filter(name__in=names).count() == len(names) and not known_damage(setup)


@transaction.atomic
def start_preparing(setup: SetupRow, by: User | None, *, full: bool = False) -> None:
    """Queue the preparation as that member's job, unless it is done or under way."""
    setup.refresh_from_db()
    if setup.deleted:
        raise ConflictError(f"Setup {setup} is in the bin. Restore it first.")
    if is_prepared(setup, full=full):
        return
    if setup.job:
        queue.require_restartable(setup.job, by)
        if full and setup.job.kind != "prepare-full":
            setup.job.cancel()  # the longer job goes on from where this one is
    if setup.job is None or setup.job.finished:
        setup.job = queue.submit("prepare-full" if full else "prepare", "training", by)
        setup.save(update_fields=["job"])


@transaction.atomic
def ensure_preparing(setup: SetupRow, by: User | None) -> None:
    """For work that needs it. It overrides nobody's cancel, and repeats no failed mending."""
    setup.refresh_from_db()
    ended = setup.job and setup.job.status
    if not (
        setup.deleted or ended == Status.CANCELLED or (ended == Status.FAILED and setup.damage)
    ):
        start_preparing(setup, by)


def complete_earlier_setups() -> None:
    """Those that a release before 0.6.0 prepared lack one decoder, which takes seconds."""
    prepared = SetupRow.objects.filter(decoders__name=INSTANT.name_at(schedule.STARTER))
    for setup in prepared.exclude(decoders__name=ANTOLIK.name):
        ensure_preparing(setup, None)


def ready_decoder(setup: SetupRow, name: str, by: User) -> DecoderRow:
    """For a request, which cannot wait for it to be fitted."""
    if (stored := find_decoder(setup, name)) is None:
        ensure_preparing(setup, by)
        raise runtime.not_ready(setup, f"the {name} decoder")
    return stored
