"""Making again what a setup's preparation made, when its files are damaged."""

import logging
from collections.abc import Callable, Iterator
from functools import partial

from django.conf import settings
from django.utils import timezone

from backend.datasets.models import Origin
from backend.decoders.models import DecoderRow
from backend.experiments.leaderboard import computed_targets
from backend.experiments.models import Pattern
from backend.experiments.patterns import decode_again
from backend.fitting import steps
from backend.fitting.preparation import Report, prepare
from backend.jobs.lease import Lease
from backend.setups import building, cortices
from backend.setups.models import SetupRow
from backend.storage import home
from backend.targets.models import arrays_of, checksum_of
from backend.upkeep.inventory import damage_at, files_in
from decoder import schedule
from decoder.kinds import ANTOLIK, OPTIMISED, PROPORTIONAL
from learning import files
from simulation import setups, storage
from simulation.errors import DamagedError, InputError

Say = Callable[[str], object]
_ONLY_BACKUP = "Copy it from a backup."

logger = logging.getLogger(__name__)


def _mend_cortex(setup: SetupRow, report: Report, say: Say) -> None:
    try:
        model = setups.Setup.open(setup.model_folder)
    except DamagedError as error:
        _build_again(setup, error.finding, report, say)
        return
    if setup.has_own_light and not setup.mozaik_model and damage_at(setup.light_path):
        storage.save_arrays(setup.light_path, vars(model.prosthesis.spread))
        say("The light table was copied from the cortex.")
    for folder in setup.built_folders:
        if not storage.is_sealed(folder):
            storage.seal_folder(folder)


def _build_again(setup: SetupRow, found: str, report: Report, say: Say) -> None:
    if setup.mozaik_model:
        raise InputError(f"{found} An imported cortex cannot be built again. {_ONLY_BACKUP}")
    report("Building the cortex again", 0)
    if (rebuilt := building.built(setup)).fingerprint != setup.fingerprint:
        raise InputError(f"{found} Built again here, it is not the same cortex. {_ONLY_BACKUP}")
    cortices.store_model(setup, rebuilt)
    say(f"{found} The cortex was built again, with the same fingerprint.")


def _mend_decoder(decoder: DecoderRow, say: Say) -> None:
    """From its row or its checkpoint. Or else it makes way for the preparation to fit another."""
    setup, contents = decoder.setup, None
    levels = {OPTIMISED.name_at(level): level for level in (schedule.STARTER, schedule.FULL)}
    level = levels.get(decoder.name)
    twin = level and steps.checkpoint(setup, level.rounds[-1].number)
    if not (damage := damage_at(decoder.path)):
        if twin and not twin.exists():
            header, weights = files.read(decoder.path)
            files.write(
                twin, header.kind, header.setup, files.Contents(header.settings, weights), {}
            )
        return
    if decoder.kind in (PROPORTIONAL.name, ANTOLIK.name):
        contents = files.Contents(decoder.settings, {})
    elif twin and twin.exists():
        contents = files.Contents(decoder.settings, files.read(twin)[1])
    if contents:
        files.write(decoder.path, decoder.kind, setup.fingerprint, contents, decoder.record)
        say(f"{damage[0].finding} It was made again exactly.")
        return
    storage.remove(decoder.path)
    DecoderRow.objects.filter(pk=decoder.pk).update(
        name=f"{decoder.name}-lost-{decoder.pk}", lost=True, deleted=timezone.now()
    )
    say(f"{damage[0].finding} A new {decoder.name} takes its place.")


def _clear_for_preparation(setup: SetupRow, say: Say) -> None:
    """Remove what is damaged, so that the step that made it runs again."""
    if setup.has_reference and (damage := damage_at(setup.reference_path)):
        SetupRow.objects.filter(pk=setup.pk).update(has_reference=False)
        say(f"{damage[0].finding} The controls are simulated again.")
    calibrations = setup.datasets.filter(origin=Origin.CALIBRATION)
    folders = [setup.folder / "checkpoints", *(dataset.folder for dataset in calibrations)]
    for folder in (*folders, *setup.folder.glob("scenes-*")):
        for path in files_in(folder):
            if path.suffix in (".npz", ".safetensors") and damage_at(path):
                storage.remove(path)


def _mend_samples(setup: SetupRow, say: Say) -> Iterator[str]:
    """Yield what stays damaged."""
    for on_leaderboard, compute in ((False, steps.computed_samples), (True, computed_targets)):
        own = setup.targets.filter(owner=None, on_leaderboard=on_leaderboard)
        lost = [target for target in own if damage_at(target.path)]
        computed = {checksum_of(each.rates_hz): each for each in compute(setup)} if lost else {}
        for target in lost:
            if sample := computed.get(target.checksum):
                storage.save_arrays(target.path, arrays_of(*sample[1:]))
                say(f"The sample {target} was made again exactly.")
            else:
                yield f"the sample {target} ({target.file})"


def _mend_patterns(setup: SetupRow, say: Say) -> Iterator[str]:
    """Yield what stays damaged."""
    for pattern in Pattern.objects.filter(decoder__setup=setup).iterator():
        if damage_at(pattern.path):
            if decode_again(pattern):
                say(f"Pattern {pattern.pk} was decoded again.")
            else:
                yield f"pattern {pattern.pk} ({pattern.file})"


def prepare_and_mend(
    setup: SetupRow,
    report: Report,
    say: Say,
    *,
    full: bool = False,
    checkpoint: Report | None = None,
) -> None:
    """`say` is told of each thing that is made again. What cannot be is an error, at the end."""
    with home.lock(settings.HOME, f"setup-{setup.pk}-mending"):
        setup.refresh_from_db()
        if setup.fingerprint:
            _mend_cortex(setup, report, say)
        _clear_for_preparation(setup, say)
        for decoder in setup.decoders.kept():
            if decoder.is_prepared:
                _mend_decoder(decoder, say)
        SetupRow.objects.filter(pk=setup.pk).update(damage="")
    was_full = setup.decoders.filter(name__contains=f"-{schedule.FULL.name}-lost-", lost=True)
    prepare(setup, report, full=full or was_full.exists(), checkpoint=checkpoint)
    if left := [*_mend_samples(setup, say), *_mend_patterns(setup, say)]:
        raise InputError(
            f"Setup {setup} is ready, but these cannot be made again exactly: {', '.join(left)}. "
            "Copy them from a backup."
        )


def prepare_job(lease: Lease) -> None:
    setup = SetupRow.objects.select_related("job").get(job=lease.job_id)
    full = bool(setup.job and setup.job.kind == "prepare-full")
    say = partial(logger.warning, "Setup %s: %s", setup)
    prepare_and_mend(setup, lease.report, say, full=full, checkpoint=lease.checkpoint)
