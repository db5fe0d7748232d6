"""Setups of the user's own."""

import math
import zipfile
from dataclasses import asdict
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from backend.errors import ConflictError
from backend.setups import cortices
from backend.setups.models import SetupRow, check_name
from backend.storage.files import adopt, incoming
from readers.formats.numpy_files import Archive, read_npz
from simulation import setups, storage
from simulation.cortex.lsv1m import LAYER_23_DEPTH_UM
from simulation.errors import InputError
from simulation.footprint import build_bytes
from simulation.memory import require_capacity
from simulation.prosthesis.spread import LightTable
from simulation.spec import PRESETS, SetupSpec

MOST_SETUPS = 20
_MAX_TABLE_BYTES = 64 * 2**20
_TABLE_ARRAYS = ("table", "depth_um", "radius_um")


def read_light_table(file: Archive) -> LightTable:
    try:
        found = {array.name: array for array in read_npz(file)}
        arrays = [found[name] for name in _TABLE_ARRAYS]
        if sum(math.prod(a.shape) * a.dtype.itemsize for a in arrays) > _MAX_TABLE_BYTES:
            raise ValueError(f"it unpacks to over {_MAX_TABLE_BYTES >> 20} MB")
        parts = [array.load() for array in arrays]
    except (zipfile.BadZipFile, KeyError, ValueError, MemoryError) as error:
        raise InputError(
            f"A light table is an .npz file with the arrays {', '.join(_TABLE_ARRAYS)}: {error}"
        ) from error
    light = LightTable(*parts)
    light.require_depths(*LAYER_23_DEPTH_UM)
    return light


def check_free(name: str) -> None:
    check_name(name, "setup")
    if name in PRESETS or SetupRow.objects.filter(name=name).exists():
        raise InputError(
            f"A setup named {name} exists already, perhaps in the bin. Setups never change, so "
            "choose another name."
        )


def create_setup(
    name: str, values: dict[str, Any], light: LightTable | None = None, owner: User | None = None
) -> SetupRow:
    """Store a setup, unbuilt. `values` are changes to the settings of `small`."""
    check_free(name)
    spec = SetupSpec.from_dict(values)
    require_capacity(build_bytes(spec, light or LightTable.fitted()), "This setup")
    with transaction.atomic():
        check_free(name)
        if owner and SetupRow.objects.filter(owner=owner).count() >= MOST_SETUPS:
            raise ConflictError(
                f"You may have {MOST_SETUPS} setups of your own. Remove one from the bin for good."
            )
        setup = SetupRow.objects.create(
            name=name, owner=owner, settings=asdict(spec), has_own_light=light is not None
        )
        if light:
            storage.save_arrays(setup.light_path, vars(light))
    return setup


def store_imported(name: str, model: setups.Setup, folder_name: str) -> SetupRow:
    """Store a setup that was built from a Mozaik model."""
    with (
        incoming() as draft,
        cortices.storing(model, draft / "model") as cortex,
        transaction.atomic(),
    ):
        check_free(name)
        setup = SetupRow.objects.create(
            name=name,
            settings=asdict(model.spec),
            has_own_light=True,
            fingerprint=model.fingerprint,
            cortex=cortex,
            mozaik_model=folder_name[:200],
        )
        adopt(draft, setup.folder)
    return setup
