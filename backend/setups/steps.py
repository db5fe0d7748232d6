"""The work of each step of a setup's preparation. Heavy imports wait until they are needed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from django.db import transaction

from backend.setups import runtime
from backend.setups.models import Dataset, Decoder, Setup
from backend.targets.models import Target
from decoder import datasets
from decoder.controls import Reference
from decoder.proportional import Proportional
from decoder.schedule import Round
from simulation import setups, storage
from simulation.prosthesis.light import LightTable

if TYPE_CHECKING:
    from decoder import base
    from decoder.optimised import Optimised

Progress = Callable[[float], None]
_FITTING_TARGETS = 12


def build(setup: Setup, progress: Progress) -> None:
    storage.discard_drafts(setup.folder)
    if not setup.model_folder.exists():
        light = LightTable(**storage.load_arrays(setup.light_path)) if setup.has_own_light else None
        setups.Setup.build(setup.spec, light).save(setup.model_folder)
    setup.fingerprint = setups.Setup.open(setup.model_folder).fingerprint
    setup.save(update_fields=["fingerprint"])


def add_samples(setup: Setup, progress: Progress) -> None:
    from simulation.samples import samples

    computed = list(samples(runtime.engine(setup)))
    with transaction.atomic():
        for sample in computed:
            Target.store(setup, sample.name, sample.rates_hz, sample.pattern)
        setup.has_samples = True
        setup.save(update_fields=["has_samples"])


def simulate_reference(setup: Setup, progress: Progress) -> None:
    Reference.simulate(runtime.engine(setup), seed=0, progress=progress).save(setup.reference_path)
    setup.has_reference = True
    setup.save(update_fields=["has_reference"])


def _publish(setup: Setup, name: str, fitted: "base.Decoder", used: list[Dataset]) -> None:
    row = Decoder(setup=setup, kind=fitted.kind, name=name, settings=fitted.contents()[0])
    fitted.save(row.path)
    with transaction.atomic():
        row.save()
        row.datasets.set(used)


def fit_proportional(setup: Setup, progress: Progress) -> None:
    targets_hz = runtime.reference(setup).pictures_hz[:_FITTING_TARGETS]
    fitted = Proportional.fit(runtime.engine(setup), targets_hz, seed=0, progress=progress)
    _publish(setup, "proportional", fitted, [])


def dataset_name(round_: Round) -> str:
    return f"calibration-{round_.number + 1}"


def checkpoint(setup: Setup, number: int) -> Path:
    return setup.folder / "checkpoints" / f"round-{number + 1}.safetensors"


def _previous(setup: Setup, round_: Round) -> "Optimised | None":
    from decoder.optimised import Optimised

    return (
        Optimised.open(checkpoint(setup, round_.number - 1), runtime.model(setup))
        if round_.number
        else None
    )


def simulate_round(setup: Setup, round_: Round, progress: Progress) -> None:
    from decoder import rounds

    make_chunk = partial(
        rounds.simulate_chunk, runtime.engine(setup), round_, _previous(setup, round_)
    )
    dataset = Dataset(setup=setup, name=dataset_name(round_))
    dataset.pairs = datasets.fill(dataset.folder, round_.chunks, make_chunk, progress)
    dataset.save()


def train_round(
    setup: Setup, so_far: tuple[Round, ...], publish_as: str | None, progress: Progress
) -> None:
    from decoder import rounds

    round_ = so_far[-1]
    used = [setup.datasets.get(name=dataset_name(earlier)) for earlier in so_far]
    pairs = datasets.read(dataset.folder for dataset in used)
    fitted = rounds.train(runtime.model(setup), round_, _previous(setup, round_), pairs, progress)
    fitted.save(checkpoint(setup, round_.number))
    if publish_as:
        _publish(setup, publish_as, fitted, used)
