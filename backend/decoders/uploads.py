"""Storing a decoder's file that someone brings."""

import shutil
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction

from backend.decoders.names import check_free
from backend.setups import runtime
from backend.setups.models import Decoder, Setup
from backend.setups.preparation import ensure_preparing
from backend.stored import adopt, incoming
from decoder.kinds import open_foreign
from learning import files
from simulation import storage
from simulation.memory import require_memory


def store_decoder(setup: Setup, name: str, path: Path, owner: User) -> Decoder:
    check_free(setup, name)
    header = files.read_header(path)
    require_memory(2 * path.stat().st_size, "This decoder")
    ensure_preparing(setup)
    open_foreign(path, runtime.model(setup))
    row = Decoder(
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
        with storage.replacing(copy := folder / "copy") as draft:
            shutil.copyfile(path, draft)
        with transaction.atomic():
            check_free(setup, name)
            row.save()
            adopt(copy, row.path)
    return row
