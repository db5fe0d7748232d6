"""The folder that Kilosort writes and Phy curates."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from readers.choices import QuestionError, Reading, left_out, option
from readers.contents import NamedFile, Positions, SpikeTimes, check_unpacked
from readers.formats.numpy_files import read_numbers
from readers.tables.sheets import read_text
from simulation.errors import InputError

#: Phy's verdicts stand before Kilosort's own.
_VERDICTS = ("cluster_group.tsv", "cluster_KSLabel.tsv")
_CLUSTERS = ("spike_clusters.npy", "spike_templates.npy")
NAMES = (
    *("spike_times.npy", *_CLUSTERS, "params.py", *_VERDICTS),
    *("spike_positions.npy", "templates.npy", "channel_positions.npy"),
)
_SAMPLING = re.compile(rb"^\s*sample_rate\s*=\s*([\d.]+(?:e\+?\d+)?)", re.MULTILINE)


def is_among(files: Sequence[NamedFile]) -> bool:
    return any(file.name == NAMES[0] for file in files)


def _numbers(path: Path) -> np.ndarray:
    return np.atleast_1d(read_numbers(path).squeeze())


def _spike_places_um(paths: dict[str, Path]) -> np.ndarray | None:
    """Kilosort 4 gives them. Before, a spike lies at its template's strongest channel."""
    if "spike_positions.npy" in paths:
        return read_numbers(paths["spike_positions.npy"])[:, :2]
    if not {"templates.npy", "channel_positions.npy", "spike_templates.npy"} <= paths.keys():
        return None
    templates = read_numbers(paths["templates.npy"])
    check_unpacked(templates.shape, templates.itemsize)
    channel = np.ptp(templates, axis=1).argmax(1)[_numbers(paths["spike_templates.npy"])]
    return np.asarray(read_numbers(paths["channel_positions.npy"])[channel, :2])


def _kept(ids: np.ndarray, path: Path, reading: Reading) -> np.ndarray:
    """All but noise, or those of the verdict that `population` names."""
    sheet = read_text(path, reading)
    verdict_of = dict(
        zip(sheet.text(slice(1, None), 0), sheet.text(slice(1, None), 1), strict=True)
    )
    verdicts = np.array([verdict_of.get(name) or "unsorted" for name in ids.tolist()])
    names = ["all but noise", *np.unique(verdicts).tolist()]
    if (name := reading.settle("quality", names[0])) not in names:
        raise QuestionError(
            f"No cluster is {name}. Set `quality` to {' or '.join(names[1:])}.",
            (option(name, quality=name) for name in names),
        )
    kept = verdicts != "noise" if name == names[0] else verdicts == name
    labels, counts = np.unique(verdicts[~kept], return_counts=True)
    reading.notes += left_out(
        "Clusters", (f"{n} of {v}" for v, n in zip(labels, counts, strict=True))
    )
    return np.asarray(kept)


def read_phy(files: Sequence[NamedFile], reading: Reading) -> SpikeTimes:
    paths = {file.name: file.path for file in files}
    if (clusters := next((paths[name] for name in _CLUSTERS if name in paths), None)) is None:
        raise InputError(f"Give Kilosort's files together, or those it has of {', '.join(NAMES)}.")
    time, cluster = _numbers(paths["spike_times.npy"]), _numbers(clusters)
    if time.shape != cluster.shape or time.ndim != 1:
        raise InputError(f"There are {len(time):,} spike times, but {len(cluster):,} clusters.")
    numbers, cell = np.unique(cluster, return_inverse=True)
    ids, kept = numbers.astype(np.int64).astype(str), np.ones(len(numbers), bool)
    if verdicts := next((paths[name] for name in _VERDICTS if name in paths), None):
        kept = _kept(ids, verdicts, reading)
    positions = None
    if (places_um := _spike_places_um(paths)) is not None:
        sums_um = np.stack([np.bincount(cell, axis) for axis in places_um.T], 1)
        note = "They are places on the probe, so its length stands for cortex's surface."
        positions = Positions(
            (sums_um / np.bincount(cell)[:, None])[kept], ids[kept], "um", notes=(note,)
        )
    stated = _SAMPLING.search(paths["params.py"].read_bytes()) if "params.py" in paths else None
    return SpikeTimes(
        ids=ids[kept],
        positions=positions,
        cell=(np.cumsum(kept) - 1)[cell[kept[cell]]],
        time=time[kept[cell]].astype(float),
        time_unit="samples",
        sampling_hz=float(stated[1]) if stated else None,
        notes=left_out("Files", (name for name in paths if name not in NAMES)),
    )
