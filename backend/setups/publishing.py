"""Storing a decoder that has been fitted."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from backend.setups.models import Dataset, Decoder, Origin, Setup
from learning import files


def publish(
    setup: Setup,
    name: str,
    kind: str,
    contents: files.Contents,
    used: Sequence[Dataset] = (),
    owner: User | None = None,
    **how: Any,
) -> Decoder:
    """`how` goes into its record, beside its setup and datasets."""
    transfer = any(dataset.origin == Origin.IMPORTED for dataset in used)
    record = {
        "setup": None if transfer else setup.name,
        "datasets": [{"name": d.name, "pairs": d.pairs, "origin": d.origin} for d in used],
        **how,
    }
    row = Decoder(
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
