"""Setups of the user's own."""

import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction

from backend.setups.models import Setup, check_name
from simulation import storage
from simulation.cortex.lsv1m import LAYER_23_DEPTH_UM
from simulation.errors import InputError
from simulation.memory import build_bytes, require_memory
from simulation.prosthesis.light import LightTable
from simulation.spec import PRESETS, SetupSpec

_MAX_TABLE_BYTES = 64 * 2**20
_TABLE_ARRAYS = ("table", "depth_um", "radius_um")


def read_light_table(path: Path) -> LightTable:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > _MAX_TABLE_BYTES:
            raise ValueError(f"it unpacks to over {_MAX_TABLE_BYTES >> 20} MB")
        with np.load(path) as arrays:
            parts = [np.asarray(arrays[name]) for name in _TABLE_ARRAYS]
    except (zipfile.BadZipFile, KeyError, ValueError, MemoryError) as error:
        raise InputError(
            f"A light table is an .npz file with the arrays {', '.join(_TABLE_ARRAYS)}: {error}"
        ) from error
    light = LightTable(*parts)
    light.require_depths(*LAYER_23_DEPTH_UM)
    return light


def create_setup(name: str, values: dict[str, Any], light_table: Path | None = None) -> Setup:
    """Store a setup, unbuilt. `values` are changes to the settings of `small`."""
    check_name(name, "setup")
    spec = SetupSpec.from_dict(values)
    light = read_light_table(light_table) if light_table else None
    require_memory(build_bytes(spec, light or LightTable.fitted()), "This setup")
    with transaction.atomic():
        if name in PRESETS or Setup.objects.filter(name=name).exists():
            raise InputError(
                f"A setup named {name} exists already. Setups never change, so choose another name."
            )
        setup = Setup.objects.create(
            name=name, settings=asdict(spec), has_own_light=light is not None
        )
        if light:
            storage.save_arrays(setup.light_path, vars(light))
    return setup
