"""NWB: its units, its series of images and its single images."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pynwb import NWBHDF5IO
from pynwb.image import GrayscaleImage, ImageSeries
from pynwb.misc import Units

from backend.targets.formats import hdf5
from backend.targets.formats.contents import Array, Positions, Spikes, Variable, check_unpacked
from simulation.errors import InputError


def _require_one_file(file: h5py.File) -> None:
    if file.visititems_links(lambda _, link: isinstance(link, h5py.ExternalLink) or None):
        raise InputError("The file links to another file. Export one with everything in it.")
    for dataset in hdf5.datasets(file):
        hdf5.require_own_data(dataset)


def _whole(column: Any) -> np.ndarray:
    check_unpacked((len(column.data),), 8)
    return np.asarray(column.data[:])


def _positions(units: Units, ids: np.ndarray) -> Positions | None:
    for names, unit in ((("x_um", "y_um"), "um"), (("x", "y"), None)):
        if set(names) <= set(units.colnames):
            has_populations = "population" in units.colnames
            return Positions(
                np.stack([_whole(units[name]) for name in names], 1).astype(float),
                ids,
                unit,
                _whole(units["population"]).astype(str) if has_populations else None,
            )
    return None


def _spikes(units: Units, trials: Any) -> Spikes:
    ids, ends = _whole(units.id).astype(str), _whole(units["spike_times"]).astype(np.int64)
    time = _whole(units["spike_times"].target).astype(float)
    if ends[-1] != len(time):
        raise ValueError("The index does not end at the last spike.")
    times = [_whole(trials[end]) for end in ("start_time", "stop_time")] if trials else None
    return Spikes(
        units.name,
        ids,
        np.repeat(np.arange(len(ids)), np.diff(ends, prepend=0)),
        time,
        "s",
        _positions(units, ids),
        np.stack(times, 1) if times else None,
    )


def _scaled(path: Path, name: str, conversion: float, offset: float) -> np.ndarray:
    values = hdf5.load_dataset(path, name)
    return values if (conversion, offset) == (1, 0) else values * np.float32(conversion) + offset


def _variables(path: Path, nwb: Any) -> Iterator[Variable]:
    for item in nwb.objects.values():
        if isinstance(item, Units) and len(item) and "spike_times" in item.colnames:
            yield _spikes(item, nwb.trials)
        elif isinstance(item, ImageSeries | GrayscaleImage) and hasattr(item.data, "name"):
            scale = getattr(item, "conversion", 1), getattr(item, "offset", 0)
            yield Array(
                item.data.name[1:].removesuffix("/data"),
                item.data.shape,
                item.data.dtype,
                partial(_scaled, path, item.data.name, *scale),
                order="txy",
                states_order=True,
                unit=getattr(item, "unit", ""),
            )


def read_nwb(path: Path) -> list[Variable]:
    with h5py.File(path) as file:
        _require_one_file(file)
        with NWBHDF5IO(file=file, mode="r") as reader:
            return list(_variables(path, reader.read()))
