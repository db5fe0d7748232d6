"""SONATA's spikes and nodes."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from readers import units
from readers.contents import Positions, SpikeTimes
from readers.formats.hdf5_nodes import require_one_file, text_attribute, whole
from simulation.errors import InputError


def spikes_in(file: h5py.File) -> SpikeTimes | None:
    """Each population has a group under /spikes. Before version 0.1 there was one, with gids."""
    if not isinstance(file.get("spikes", getlink=True), h5py.HardLink):
        return None
    require_one_file(file)
    root = file["spikes"]
    if not isinstance(root, h5py.Group):
        return None
    groups: dict[str, Any] = {"": root} if "timestamps" in root else dict(root)
    key = "gids" if "gids" in root else "node_ids"
    if not groups or not all(
        isinstance(g, h5py.Group) and {key, "timestamps"} <= {*g} for g in groups.values()
    ):
        return None
    ids: list[str] = []
    populations, cells, times = [], [], []
    for name, group in groups.items():
        own, cell = np.unique(whole(group[key]), return_inverse=True)
        unit = units.time_unit(text_attribute(group["timestamps"], "units")) or "ms"
        times.append(whole(group["timestamps"]) * units.MS_PER[unit])
        if cell.shape != times[-1].shape:
            raise InputError(f"In {group.name}, the ids and the times differ in number.")
        cells.append(cell + len(ids))
        ids += own.astype(np.int64).astype(str).tolist()
        populations += [name] * len(own)
    return SpikeTimes(
        name="spikes",
        ids=np.array(ids, str),
        populations=None if "" in groups else np.array(populations, str),
        cell=np.concatenate(cells),
        time=np.concatenate(times),
        time_unit="ms",
    )


def _places(population: Any) -> np.ndarray:
    """A node's properties stand in the group that it names. NaN for one that has no place."""
    count = len(population["node_type_id"])
    group, index = np.zeros(count, int), np.arange(count)
    if "node_group_id" in population:
        group, index = (whole(population[name]) for name in ("node_group_id", "node_group_index"))
    places = np.full((count, 3), np.nan)
    for number in np.unique(group):
        own, rows = population[str(number)], group == number
        if "positions" in own:
            found = whole(own["positions"])[index[rows]]
            places[rows] = np.pad(found, ((0, 0), (0, 3 - found.shape[1])))
        elif {"x", "y"} <= {*own}:
            for axis, name in enumerate("xyz"):
                places[rows, axis] = whole(own[name])[index[rows]] if name in own else 0
    return places


def read_nodes(path: Path) -> Positions:
    with h5py.File(path) as file:
        require_one_file(file)
        if "nodes" not in file:
            raise InputError("An HDF5 file of positions is SONATA's, with a group named nodes.")
        places, ids, populations = [], [], []
        for name, population in file["nodes"].items():
            places.append(own := _places(population))
            ids.append(whole(population["node_id"]) if "node_id" in population else range(len(own)))
            populations += [name] * len(own)
    numbers = np.concatenate(ids).astype(np.int64).astype(str)
    return Positions(np.concatenate(places), numbers, "um", np.array(populations, str))
