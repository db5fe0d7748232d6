"""Bringing a lab that an older release stored up to this one."""

import os
import sys
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import psutil
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection

from backend import RELEASE
from backend.decoders.models import DecoderRow, Training
from backend.experiments.models import Pattern
from backend.experiments.rescoring import rescore
from backend.setups import building, cortices
from backend.setups.models import SetupRow
from backend.storage import home
from backend.targets.models import Target, checksum_of
from backend.upkeep import rows
from backend.upkeep.backups import keep_way_back
from decoder.kinds import ANTOLIK
from decoder.target_kinds import TargetKind, likely_kind
from decoder.upgrading import upgrade_file
from learning.upgrading import upgrade_chunk
from simulation import setups, storage
from simulation.errors import DamagedError, InputError

_PROGRAMS, _SERVING = ("optoscribe", "manage.py", "backend"), ("serve", "web", "worker")


def _serves_this_home(process: psutil.Process) -> bool:
    """Whether it is a site's worker, or a site that listens already."""
    words = process.cmdline()
    starts = [i for i, word in enumerate(words) if Path(word).name in _PROGRAMS]
    if not starts or (command := "".join(words[starts[-1] + 1 :][:1])) not in _SERVING:
        return False
    if home.chosen(process.environ(), Path(process.cwd())) != settings.HOME:
        return False
    sockets = process.net_connections() if command == "serve" else None
    return sockets is None or any(each.status == psutil.CONN_LISTEN for each in sockets)


def _is_in_use() -> bool:
    """Older releases hold no lock, so they are known by their processes and their connections."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and _serves_this_home(process):
                return True
    if connection.vendor == "sqlite":
        return False
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
            "AND backend_type = 'client backend' AND application_name <> %s "
            "AND (application_name = '' OR application_name LIKE 'optoscribe %%')",
            [f"optoscribe {RELEASE}"],
        )
        return cursor.fetchone() is not None


def _kind_of(target: Target) -> TargetKind:
    if target.has_pattern:
        return "trial"
    if any(note.endswith("predicts it.") for note in target.notes):
        return "prediction"
    return likely_kind(target.array("rates_hz"), target.setup.spec.trial_ms, target.region())


def _model_of(setup: SetupRow) -> setups.Setup:
    """A damaged one will be mended, and its decoders must then open."""
    try:
        return setups.Setup.open(setup.model_folder)
    except DamagedError:
        return building.built(setup)


def _upgrade_files(setup: SetupRow) -> None:
    """It can be repeated. What is damaged is left as it is, for `checkdata` to name."""
    if setup.fingerprint and not storage.is_sealed(setup.model_folder):
        with suppress(DamagedError):
            setups.Setup.open(setup.model_folder)
            storage.seal_folder(setup.model_folder)
    model = cache(partial(_model_of, setup))
    for path in list(setup.folder.rglob("[!.]*.safetensors")):
        with suppress(InputError):  # damaged, or with a header that cannot be read
            upgrade_file(path, model)
    for path in list(setup.folder.glob("datasets/*/[0-9]*.npz")):
        with suppress(DamagedError):
            upgrade_chunk(path)
    for target in setup.targets.filter(checksum=""):
        with suppress(DamagedError):
            target.kind, target.checksum = _kind_of(target), checksum_of(target.array("rates_hz"))
        Pattern.objects.filter(target=target, target_kind="").update(target_kind=target.kind)
        target.save(update_fields=["kind", "checksum"])
    unscaled = setup.experiments.exclude(scores=None).exclude(scores__has_key="scale")
    for pk in list(unscaled.values_list("pk", flat=True)):
        rescore(setup.experiments.get(pk=pk))
    SetupRow.objects.filter(pk=setup.pk).update(needs_upgrade=False)


def _share_cortex(setup: SetupRow) -> None:
    """Before 0.5.0, each setup had a copy. A damaged one stays where it is, until it is mended."""
    cortices.take_over(setup)
    if not setup.cortex:
        with suppress(DamagedError):
            model = setups.Setup.open(setup.model_folder)
            print(
                f"Moving the cortex of setup {setup} to where others can share it.", file=sys.stderr
            )
            cortices.store_model(setup, model)


def _free_reserved_name() -> None:
    """Before 0.6.0, a member's decoder or training could be called `antolik`."""
    for model in (DecoderRow, Training):
        for row in model.objects.filter(name=ANTOLIK.name).exclude(kind=ANTOLIK.name):
            before, row.name = row.name, f"{ANTOLIK.name}-own"
            if isinstance(row, DecoderRow) and not row.path.exists():
                with suppress(FileNotFoundError):
                    row.path.with_stem(before).rename(row.path)
            row.save(update_fields=["name"])


def upgrade() -> None:
    with home.lock(settings.HOME, "migrate"):
        if rows.is_behind(DEFAULT_DB_ALIAS):
            if rows.holds_lab(DEFAULT_DB_ALIAS):
                if _is_in_use():
                    raise InputError(
                        "This lab has to be upgraded, but an older Optoscribe is still using it. "
                        "Stop that site and its workers first. Nothing was changed."
                    )
                print(
                    f"Upgrading. The lab as it was is kept in {keep_way_back()}.", file=sys.stderr
                )
            rows.migrate(DEFAULT_DB_ALIAS)
        _free_reserved_name()
        for setup in SetupRow.objects.filter(needs_upgrade=True):
            print(f"Upgrading the files and scores of setup {setup}.", file=sys.stderr)
            _upgrade_files(setup)
        for setup in SetupRow.objects.exclude(fingerprint=""):
            _share_cortex(setup)
