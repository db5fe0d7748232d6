"""Spikes, cell positions and light as an NWB file."""

import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import IO

import h5py
import numpy as np
from hdmf.common import DynamicTable, ElementIdentifiers, VectorData, VectorIndex
from pynwb import NWBHDF5IO, H5DataIO, NWBFile, TimeSeries
from pynwb.file import Subject
from pynwb.misc import Units

from simulation.anatomy import cell_table
from simulation.cortex.model import STEP_MS
from simulation.light import DARK, Light
from simulation.setups import Setup
from simulation.trials import Spikes

_COLUMNS = {
    "population": "The cell's population",
    "x_um": "Position, positive to the right of the sheet's centre",
    "y_um": "Position, positive towards row 0 of a map",
    "depth_um": "Depth below the surface, or NaN where the model has none",
    "orientation_rad": "The orientation map's value at the cell",
    "has_opsin": "Whether the cell answers to light",
    "expression": "How strongly the cell expresses the opsins, with a mean of 1 in those that do",
}


def _units(setup: Setup, cell: np.ndarray, time_s: np.ndarray) -> Units:
    count, table = setup.cortex.cell_count, cell_table(setup)
    table["population"] = table["population"].astype(object)
    # Each cell's spikes are in order of time already.
    in_order = time_s[np.argsort(cell, stable=True)]
    times = VectorData(name="spike_times", description="Spike times in s", data=in_order)
    ends = np.cumsum(np.bincount(cell, minlength=count)).astype(np.uint64)
    return Units(
        name="units",
        description="Every cell of the simulated cortex and LGN",
        id=ElementIdentifiers(name="id", data=np.arange(count)),
        columns=[
            times,
            VectorIndex(name="spike_times_index", data=ends, target=times),
            *(
                VectorData(name=n, description=about, data=table[n])
                for n, about in _COLUMNS.items()
            ),
        ],
        resolution=STEP_MS / 1000,
    )


def _add_light(nwb: NWBFile, setup: Setup, light: Light, starts_ms: np.ndarray) -> None:
    """The frames are stored once, and each trial lists when it showed which."""
    spec, frames = setup.spec, np.append(light.frames, DARK)
    columns = [
        VectorData(
            name=name,
            description=(
                f"From 0 to 1 for each LED of {opsin.wavelength_nm} nm, which drive {opsin.name}. "
                "Shaped (row, column), with row 0 towards +y"
            ),
            data=H5DataIO(drives, compression="gzip", compression_opts=1),
        )
        for name, opsin, drives in zip(
            ("drives", "second_drives"),
            spec.opsin_models,
            light.drives.swapaxes(0, 1),
            strict=False,
        )
    ]
    nwb.add_stimulus(
        DynamicTable(
            name="led_drives",
            description=(
                f"A row for each frame of light. The LEDs lie {spec.led_pitch_um:g} µm apart, and "
                f"have an intensity of {spec.max_intensity:g}, under {spec.convention}."
            ),
            columns=columns,
        )
    )
    changes_ms = np.flatnonzero(np.diff(frames, prepend=DARK))
    nwb.add_stimulus(
        TimeSeries(
            name="led_frame",
            description=f"The row of `led_drives` that is shown from then on. {DARK} is off.",
            data=np.tile(frames[changes_ms], len(starts_ms)).astype(np.int32),
            timestamps=(starts_ms[:, None] + changes_ms).ravel() / 1000,
            unit="frame",
            continuity="step",
        )
    )


def write_nwb(
    file: IO[bytes],
    setup: Setup,
    light: Light,
    trials: Sequence[Spikes],
    *,
    description: str,
    started: datetime,
) -> None:
    """Trials are laid end to end, each after its blank, in which nothing was recorded."""
    subject = Subject(
        subject_id=setup.fingerprint,
        description="No animal: a spiking model of the cat's primary visual cortex, of no age.",
        species="Felis catus",
        sex="U",
        age="P0D/",
    )
    nwb = NWBFile(
        session_description=description,
        identifier=uuid.uuid4().hex,
        session_start_time=started,
        keywords=["simulation", "optogenetics", "V1"],
        subject=subject,
    )
    nwb.add_trial_column("light_on_time", "When the LEDs first came on, in s")
    nwb.add_trial_column("light_off_time", "When the LEDs last went off, in s")
    blank_ms, lit_ms = setup.spec.blank_ms, np.flatnonzero(light.frames != DARK)
    starts_ms = blank_ms + np.arange(len(trials)) * (blank_ms + light.duration_ms)
    for start_ms in starts_ms:
        nwb.add_trial(
            start_time=start_ms / 1000,
            stop_time=(start_ms + light.duration_ms) / 1000,
            light_on_time=(start_ms + lit_ms[0]) / 1000,
            light_off_time=(start_ms + lit_ms[-1] + 1) / 1000,
        )
    _add_light(nwb, setup, light, starts_ms)
    time_ms = np.concatenate(
        [start + spikes.time_ms for start, spikes in zip(starts_ms, trials, strict=True)]
    )
    nwb.units = _units(setup, np.concatenate([spikes.cell for spikes in trials]), time_ms / 1000)
    with h5py.File(file, "w") as hdf5, NWBHDF5IO(file=hdf5, mode="w") as writer:
        writer.write(nwb)
