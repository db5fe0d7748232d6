"""NWB: its units, its series and its single images."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pynwb import NWBHDF5IO, TimeSeries
from pynwb.image import GrayscaleImage, ImageSeries
from pynwb.misc import Units

from readers import units
from readers.choices import left_out
from readers.contents import Positions, SpikeTimes, StoredArray, Variable
from readers.formats.hdf5_nodes import load_dataset, require_one_file, scaled, whole

_USED = {"spike_times", "obs_intervals", "population", "electrodes", "x", "y", "x_um", "y_um"}


def _column(table: Any, name: str) -> np.ndarray:
    return np.asarray(table[name].data[:])


def _ragged(index: Any) -> list[np.ndarray]:
    """A column with several values for each row."""
    ends, values = whole(index.data).astype(np.int64), whole(index.target.data)
    if ends[-1] != len(values):
        raise ValueError("The index does not end at the last value.")
    return np.split(values, ends[:-1])


def _of_electrodes(table: Units) -> np.ndarray | None:
    """The middle of each unit's electrodes, in µm. Places on a probe serve only for one probe."""
    electrodes = table["electrodes"].target.table
    names = {*electrodes.colnames}
    has_one_probe = len({*_column(electrodes, "group_name").tolist()}) == 1
    for axes in [("x", "y", "z"), *[("rel_x", "rel_y")] * has_one_probe]:
        if {*axes[:2]} <= names:
            places = np.stack([_column(electrodes, axis) for axis in axes if axis in names], 1)
            places = places[:, np.isfinite(places).any(0)].astype(float)
            if places.shape[1] > 1 and np.nanmax(np.abs(places - np.nanmin(places, 0))) > 0:
                nowhere, rows = np.full(places.shape[1], np.nan), _ragged(table["electrodes"])
                return np.array([places[own].mean(0) if len(own) else nowhere for own in rows])
    return None


def _positions(table: Units, ids: np.ndarray, populations: np.ndarray | None) -> Positions | None:
    for names, unit in ((("x_um", "y_um"), "um"), (("x", "y"), None)):
        if set(names) <= set(table.colnames):
            places = np.stack([_column(table, name) for name in names], 1).astype(float)
            return Positions(places, ids, unit, populations)
    if "electrodes" in table.colnames and (found := _of_electrodes(table)) is not None:
        return Positions(found, ids, "um", populations, ("Each unit lies at its electrodes.",))
    return None


def _intervals(table: Any) -> np.ndarray | None:
    if table is None or not len(table):
        return None
    return np.stack([_column(table, end) for end in ("start_time", "stop_time")], 1)


def _spikes(table: Units, nwb: Any) -> SpikeTimes:
    ids, times = whole(table.id.data).astype(str), _ragged(table["spike_times"])
    has = {*table.colnames}
    populations = _column(table, "population").astype(str) if "population" in has else None
    others = (name for name in nwb.intervals if name not in ("trials", "invalid_times"))
    return SpikeTimes(
        name=table.name,
        ids=ids,
        populations=populations,
        positions=_positions(table, ids, populations),
        is_ordered=True,
        cell=np.repeat(np.arange(len(ids)), [*map(len, times)]),
        time=np.concatenate(times).astype(float),
        time_unit="s",
        trials=_intervals(nwb.trials),
        invalid=_intervals(nwb.invalid_times),
        observed=_ragged(table["obs_intervals"]) if "obs_intervals" in has else None,
        notes=(*left_out("Units' columns", sorted(has - _USED)), *left_out("Intervals", others)),
    )


def _pixel_um(item: Any) -> tuple[float, float] | None:
    plane = getattr(item, "imaging_plane", None)
    if plane is not None and plane.grid_spacing is not None:
        sizes = np.array(plane.grid_spacing[:2]) * units.UM_PER.get(
            units.length_unit(plane.grid_spacing_unit) or "", np.nan
        )
    elif getattr(item, "field_of_view", None) is not None:
        sizes = np.array(item.field_of_view[:2]) * 1e6 / item.data.shape[1:3]
    elif isinstance(item, GrayscaleImage) and item.resolution:  # in pixels per cm
        sizes = np.full(2, 1e4 / item.resolution)
    else:
        return None
    return (float(sizes[1]), float(sizes[0])) if (sizes > 0).all() else None


def _onsets_s(
    path: Path, timestamps: str, first_s: float, rate_hz: float, count: int
) -> np.ndarray:
    return load_dataset(path, timestamps) if timestamps else first_s + np.arange(count) / rate_hz


def _array(path: Path, item: Any) -> StoredArray:
    data, scale = item.data, (getattr(item, "conversion", 1), getattr(item, "offset", 0))
    is_image, onsets = isinstance(item, ImageSeries | GrayscaleImage), None
    if isinstance(item, TimeSeries):
        clock = getattr(item.timestamps, "name", ""), item.starting_time, item.rate
        onsets = partial(_onsets_s, path, *clock, len(data))
    is_pixels = is_image and data.dtype.kind == "u" and scale == (1, 0)
    return StoredArray(
        data.name[1:].removesuffix("/data"),
        data.shape,
        data.dtype,
        partial(scaled, path, data.name, *scale),
        axes={2: "xy", 3: "txy", 4: "txyz"}.get(data.ndim, "") * is_image,
        white=np.iinfo(data.dtype).max if is_pixels else None,
        unit=getattr(item, "unit", ""),
        pixel_um=_pixel_um(item) if is_image else None,
        onsets_s=onsets,
        is_spatial=is_image,
    )


def _variables(path: Path, nwb: Any) -> Iterator[Variable]:
    for item in nwb.objects.values():
        if isinstance(item, Units) and len(item) and "spike_times" in item.colnames:
            yield _spikes(item, nwb)
        elif isinstance(item, TimeSeries | GrayscaleImage) and hasattr(item.data, "name"):
            yield _array(path, item)


def read_nwb(path: Path) -> list[Variable]:
    with h5py.File(path) as file:
        require_one_file(file)
        with NWBHDF5IO(file=file, mode="r") as reader:
            return list(_variables(path, reader.read()))
