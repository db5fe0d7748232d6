"""Setups of the user's own."""

import json
import math
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from backend.errors import ConflictError
from backend.setups import cortices, runtime
from backend.setups.models import DEFAULT_SETUP, SetupRow, check_name
from backend.storage.files import adopt, incoming
from readers.formats.numpy_files import Archive, read_npz
from simulation import setups, storage
from simulation.cortex.lsv1m import LAYER_23_DEPTH_UM
from simulation.errors import InputError
from simulation.footprint import build_bytes
from simulation.memory import require_capacity
from simulation.prosthesis.opsins import FourState
from simulation.prosthesis.physical import require_conserved
from simulation.prosthesis.spread import LightTable
from simulation.spec import PRESETS, SetupSpec

MOST_SETUPS = 20
_MAX_TABLE_BYTES = 64 * 2**20
_MAX_OPSIN_BYTES = 2**16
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


def read_opsin(path: Path) -> FourState:
    try:
        with path.open("rb") as file:
            constants = dict(json.loads(file.read(_MAX_OPSIN_BYTES)))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"An opsin's file is one JSON object of constants: {error}") from error
    return FourState.from_dict(constants)


def check_free(name: str) -> None:
    check_name(name, "setup")
    if name in PRESETS or SetupRow.objects.filter(name=name).exists():
        raise InputError(
            f"A setup named {name} exists already, perhaps in the bin. Setups never change, so "
            "choose another name."
        )


def _like(name: str) -> tuple[SetupSpec, SetupRow | None]:
    return (PRESETS[name], None) if name in PRESETS else ((row := SetupRow.named(name)).spec, row)


def _own_light(like: SetupRow) -> LightTable:
    if like.mozaik_model:
        return runtime.model(like).prosthesis.spread
    return LightTable(**storage.load_arrays(like.light_path))


def _check_room(owner: User | None) -> None:
    if owner and SetupRow.objects.filter(owner=owner).count() >= MOST_SETUPS:
        raise ConflictError(
            f"You may have {MOST_SETUPS} setups of your own. Remove one from the bin for good."
        )


def create_setup(
    name: str,
    values: dict[str, Any],
    light: LightTable | None = None,
    owner: User | None = None,
    *,
    like: str | None = None,
) -> SetupRow:
    """Store a setup, by its changes to the one that it is like. Most are built later."""
    check_free(name)
    before, row = _like(like or DEFAULT_SETUP)
    spec = before.changed(values)
    if row and row.has_own_light and spec.wavelengths_nm[0] == before.wavelengths_nm[0]:
        light = light or _own_light(row)
    if light and spec.is_physical:
        require_conserved(light, *LAYER_23_DEPTH_UM)
    if row and row.mozaik_model:
        if spec.growth != before.growth:
            raise InputError(f"The cortex of {row} was imported. Its size and seed cannot change.")
        imported = runtime.model(row)
        model = setups.Setup.around(imported.cortex, spec, light)
        return store_imported(
            name, replace(model, mozaik_model=imported.mozaik_model), row.mozaik_model, owner
        )
    table = light or LightTable.of_colour(spec.wavelengths_nm[0])
    require_capacity(build_bytes(spec, table), "This setup")
    with transaction.atomic():
        check_free(name)
        _check_room(owner)
        setup = SetupRow.objects.create(
            name=name, owner=owner, settings=asdict(spec), has_own_light=light is not None
        )
        if light:
            storage.save_arrays(setup.light_path, vars(light))
    return setup


def store_imported(
    name: str, model: setups.Setup, folder_name: str, owner: User | None = None
) -> SetupRow:
    """Store a setup that was built from a Mozaik model."""
    with (
        incoming() as draft,
        cortices.storing(model, draft / "model") as cortex,
        transaction.atomic(),
    ):
        check_free(name)
        _check_room(owner)
        setup = SetupRow.objects.create(
            name=name,
            owner=owner,
            settings=asdict(model.spec),
            has_own_light=True,
            fingerprint=model.fingerprint,
            cortex=cortex,
            mozaik_model=folder_name[:200],
        )
        adopt(draft, setup.folder)
    return setup
