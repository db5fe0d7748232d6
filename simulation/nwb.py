"""Spikes and cell positions as an NWB file."""

import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import IO

import h5py
import numpy as np
from hdmf.common import ElementIdentifiers, VectorData, VectorIndex
from pynwb import NWBHDF5IO, NWBFile
from pynwb.misc import Units

from simulation.cortex.model import STEP_MS
from simulation.setups import Setup
from simulation.trials import Spikes


def _units(setup: Setup, cell: np.ndarray, time_s: np.ndarray) -> Units:
    cortex = setup.cortex
    times = VectorData(
        name="spike_times", description="Spike times in s", data=time_s[np.lexsort((time_s, cell))]
    )
    ends = np.cumsum(np.bincount(cell, minlength=cortex.cell_count)).astype(np.uint64)
    names = np.repeat(list(cortex.population), [p.count for p in cortex.populations])
    columns = {
        "population": ("The cell's population", names.astype(object)),
        "x_um": ("Position, positive to the right of the array's centre", np.array(cortex.x_um)),
        "y_um": ("Position, positive towards row 0 of a map", np.array(cortex.y_um)),
        "depth_um": (
            "Depth below the surface, or NaN where the model has none",
            np.array(cortex.depth_um),
        ),
        "orientation_rad": (
            "The orientation map's value at the cell",
            np.array(cortex.orientation_rad),
        ),
    }
    return Units(
        name="units",
        description="Every cell of the simulated cortex and LGN",
        id=ElementIdentifiers(name="id", data=np.arange(cortex.cell_count)),
        columns=[
            times,
            VectorIndex(name="spike_times_index", data=ends, target=times),
            *(
                VectorData(name=name, description=about, data=data)
                for name, (about, data) in columns.items()
            ),
        ],
        resolution=STEP_MS / 1000,
    )


def write_nwb(
    file: IO[bytes], setup: Setup, trials: Sequence[Spikes], *, description: str, started: datetime
) -> None:
    """Trials are laid end to end, each after its blank, in which nothing was recorded."""
    spec = setup.spec
    nwb = NWBFile(
        session_description=description, identifier=uuid.uuid4().hex, session_start_time=started
    )
    nwb.add_trial_column("light_on_time", "When the LEDs came on, in s")
    nwb.add_trial_column("light_off_time", "When the LEDs went off, in s")
    starts_ms = spec.blank_ms + np.arange(len(trials)) * (spec.blank_ms + spec.trial_ms)
    for start_ms in starts_ms:
        nwb.add_trial(
            start_time=start_ms / 1000,
            stop_time=(start_ms + spec.trial_ms) / 1000,
            light_on_time=(start_ms + spec.light_on_ms) / 1000,
            light_off_time=(start_ms + spec.light_off_ms) / 1000,
        )
    time_ms = np.concatenate(
        [start + spikes.time_ms for start, spikes in zip(starts_ms, trials, strict=True)]
    )
    nwb.units = _units(setup, np.concatenate([spikes.cell for spikes in trials]), time_ms / 1000)
    with h5py.File(file, "w") as hdf5, NWBHDF5IO(file=hdf5, mode="w") as writer:
        writer.write(nwb)
