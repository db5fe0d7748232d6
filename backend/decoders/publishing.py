"""Storing a decoder that has been fitted."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from backend.datasets.models import Dataset, Origin
from backend.decoders.models import DecoderRow
from backend.setups.models import SetupRow
from learning import files


def publish(
    setup: SetupRow,
    name: str,
    kind: str,
    contents: files.Contents,
    used: Sequence[Dataset] = (),
    owner: User | None = None,
    **how: Any,
) -> DecoderRow:
    """`how` goes into its record, beside its setup and datasets."""
    transfer = any(dataset.origin == Origin.IMPORTED for dataset in used)
    record = {
        "setup": None if transfer else setup.name,
        "convention": None if transfer else setup.spec.convention,
        "datasets": [{"name": d.name, "pairs": d.pairs, "origin": d.origin} for d in used],
        **how,
    }
    row = DecoderRow(
        setup=setup,
        owner=owner,
        kind=kind,
        name=name,
        settings=contents.settings,
        record=record,
        transfer=transfer,
    )
    files.write(row.path, kind, files.NO_SETUP if transfer else setup.fingerprint, contents, record)
    with transaction.atomic():
        row.save()
        row.datasets.set(used)
    return row
