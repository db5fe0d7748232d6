"""The optogenetic trials of a Mozaik datastore, on a setup's grids."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simulation.errors import InputError
from simulation.maps import Grid, sampling_matrix
from simulation.mozaik.array import picture_of
from simulation.mozaik.process import Driver
from simulation.spec import SetupSpec


class StoredTrial(NamedTuple):
    rates_hz: np.ndarray
    #: None unless it was asked for.
    pattern: np.ndarray | None
    #: The share of the map's cells that were recorded.
    recorded: float


def _pattern(image: np.ndarray, spacing_um: float, spec: SetupSpec) -> np.ndarray:
    if image.max() > spec.max_intensity * (1 + 1e-6):
        raise InputError(
            f"Its light reaches an intensity of {image.max():g}, and the setup's maximum is "
            f"{spec.max_intensity:g}. Use a setup with a higher one."
        )
    matrix = sampling_matrix(Grid(len(image), spacing_um), spec.leds, 0)
    return np.asarray((matrix @ picture_of(image) @ matrix.T / spec.max_intensity).clip(0, 1))


def read_datastore(
    folder: Path, sheet: str, spec: SetupSpec, *, patterns: bool, recorded_only: bool = False
) -> Iterator[StoredTrial]:
    """It is unpickled, which runs whatever it holds. So it must come from a trusted disk."""
    if not (folder / "datastore.recordings.pickle").is_file():
        raise InputError(
            f"{folder} is not a Mozaik datastore: it has no datastore.recordings.pickle."
        )
    if patterns and spec.is_physical:
        raise InputError(
            "A datastore's patterns are in Mozaik's convention, and would be other light on this "
            "setup. Use one with point or tile emitters, such as small."
        )
    request = {
        "task": "datastore",
        "folder": str(folder.resolve()),
        "sheet": sheet,
        "patterns": patterns,
    }
    found = False
    with Driver() as driver:
        for said in (said for said in driver.messages(request) if "trial" in said):
            bins = spec.grid.bin_of(*np.load(driver.folder / "positions.npy"))
            with np.load(path := driver.folder / f"trial-{said['trial']}.npz") as trial:
                counts, image = trial["counts"][bins >= 0], trial["image"]
            path.unlink()
            recorded, found = np.count_nonzero(counts >= 0), True
            if not recorded or (recorded < len(counts) and not recorded_only):
                raise InputError(
                    f"Only {recorded:,} of the map's {len(counts):,} cells were recorded, so its "
                    "rates would be too low. Record with RCAll, or accept that with "
                    "--recorded-only."
                )
            spikes = np.bincount(bins[bins >= 0], counts.clip(0), spec.map_bins**2)
            yield StoredTrial(
                (1000 / said["duration_ms"] * spikes).astype(np.float32).reshape(spec.grid.shape),
                _pattern(image, said["spacing_um"], spec) if patterns else None,
                recorded / len(counts),
            )
    if not found:
        raise InputError(f"The datastore has no optogenetic trial that recorded {sheet}.")
