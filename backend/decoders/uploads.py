"""Storing a decoder's file that someone brings."""

import shutil
from contextlib import suppress
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction

from backend.decoders.models import DecoderRow
from backend.decoders.names import check_free
from backend.errors import NotReadyError
from backend.setups import runtime
from backend.setups.models import SetupRow
from backend.storage.files import adopt, incoming
from backend.web import places
from decoder.kinds import open_foreign
from decoder.upgrading import upgrade_file
from learning import files
from simulation import storage
from simulation.errors import DamagedError
from simulation.memory import reserving


def store_decoder(setup: SetupRow, name: str, path: Path, owner: User) -> DecoderRow:
    check_free(setup, name)
    header = files.read_header(path)
    if not setup.fingerprint:
        raise NotReadyError(f"Setup {setup.name} has no cortex to try it on yet. Prepare it first.")
    row = DecoderRow(
        setup=setup,
        owner=owner,
        kind=header.kind,
        name=name,
        settings=header.settings,
        record=header.record,
        transfer=header.is_transfer,
    )
    # The copy is slow, so it gets its name only once the row is sure.
    with incoming() as folder:
        with places.importing(), reserving(2 * path.stat().st_size, "This decoder"):
            model = runtime.model(setup)
            with storage.replacing(copy := folder / "copy") as draft:
                shutil.copyfile(path, draft)
            with suppress(DamagedError):  # which opening it explains
                upgrade_file(copy, lambda: model)
            open_foreign(copy, model)
        with transaction.atomic():
            check_free(setup, name)
            row.save()
            adopt(copy, row.path)
    return row
