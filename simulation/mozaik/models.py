"""The model folder that Mozaik runs for a setup: the lab's own, or one that loads our cortex."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from simulation.cortex.model import STEP_MS, Cortex, NoisyLif
from simulation.engines import nest_terms
from simulation.engines.network import start_potentials_mv
from simulation.errors import InputError
from simulation.prosthesis.optics import DEPTH_STEP_UM
from simulation.setups import Setup

#: Mozaik's names for our populations.
SHEETS = {
    "L23E": "V1_Exc_L2/3",
    "L23I": "V1_Inh_L2/3",
    "L4E": "V1_Exc_L4",
    "L4I": "V1_Inh_L4",
    "LGN_ON": "X_ON",
    "LGN_OFF": "X_OFF",
}
_HOW_TO_RUN = "optoscribe.json"
_MOST_BYTES = 500 * 2**20
_PARAMETERS = {
    "name": "Optoscribe",
    "results_dir": "",
    "store_stimuli": False,
    "store_connections": False,
    "reset": False,
    "null_stimulus_period": 0.0,
    "input_space": None,
    "input_space_type": "",
    "min_delay": STEP_MS,
    "time_step": STEP_MS,
    "sheets": None,
    "mpi_seed": 1,
    "pynn_seed": 1,
    "explosion_monitoring": None,
}


def pack(folder: Path) -> io.BytesIO:
    """A ZIP of a model's folder, without hidden files, caches and datastores."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts
        )
        and not path.with_name("datastore.recordings.pickle").exists()
        and not path.match("Segment*.pickle")
    ]
    if (size := sum(path.stat().st_size for path in files)) > _MOST_BYTES:
        raise InputError(
            f"The setup keeps a copy of the model's folder, which holds {size >> 20} MB. The most "
            f"is {_MOST_BYTES >> 20} MB. Import a copy without its data."
        )
    with zipfile.ZipFile(
        buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as archive:
        for path in files:
            archive.write(path, path.relative_to(folder))
    return buffer


def unpack(packed: io.BytesIO, folder: Path) -> None:
    with zipfile.ZipFile(packed) as archive:
        archive.extractall(folder)


def seal(packed: io.BytesIO, how_to_run: dict[str, Any]) -> np.ndarray:
    """What a setup keeps as its `mozaik_model`."""
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr(_HOW_TO_RUN, json.dumps(how_to_run))
    return np.frombuffer(packed.getvalue(), np.uint8)


def _write_cortex(cortex: Cortex, folder: Path) -> None:
    positions_um = np.nan_to_num(np.stack([cortex.x_um, cortex.y_um, cortex.depth_um])).astype(
        float
    )
    start_mv = start_potentials_mv(cortex, np.random.default_rng(0))
    sheets, projections, longest = {}, [], 1
    for index, population in enumerate(cortex.populations):
        cells, neuron = cortex.cells[population.name], population.neuron
        np.savez(
            folder / f"sheet-{index}.npz",
            positions_um=positions_um[:, cells],
            start_mv=start_mv[cells],
        )
        model, parameters = nest_terms.neuron(neuron)
        steps = positions_um[2, cells] / DEPTH_STEP_UM
        sheets[SHEETS.get(population.name, population.name)] = {
            "model": model,
            "parameters": parameters,
            "noise_pa": neuron.noise_pa if isinstance(neuron, NoisyLif) else 0,
            "min_depth_um": DEPTH_STEP_UM * np.floor(steps.min()),
            "max_depth_um": DEPTH_STEP_UM * np.ceil(steps.max()),
        }
    for index, projection in enumerate(cortex.projections):
        source, target, steps, weight_ns = nest_terms.synapses(cortex, index)
        arrays = {"source": source.astype("i4"), "target": target.astype("i4"), "steps": steps}
        np.savez(
            folder / f"projection-{index}.npz",
            allow_pickle=False,
            weight_ns=weight_ns.astype("f4"),
            **arrays,
        )
        ends = {
            end: SHEETS.get(name, name)
            for end, name in (("source", projection.source), ("target", projection.target))
        }
        projections.append({**ends, "depression": nest_terms.depression(projection)})
        longest = max(longest, int(steps.max(initial=0)))
    described = {"sheets": sheets, "projections": projections}
    (folder / "cortex.json").write_text(json.dumps(described), encoding="utf-8")
    parameters_text = repr({**_PARAMETERS, "max_delay": longest // 10 + 1.0})
    (folder / "parameters").write_text(parameters_text, encoding="utf-8")


def write_model(setup: Setup, folder: Path) -> dict[str, Any]:
    """Return how to run it. `sheets` has Mozaik's name for each population, in our order."""
    if setup.mozaik_model is not None:
        unpack(io.BytesIO(setup.mozaik_model.tobytes()), folder)
        return dict(json.loads((folder / _HOW_TO_RUN).read_bytes()))
    folder.mkdir()
    _write_cortex(setup.cortex, folder)
    return {
        "class": "optoscribe_driver.own_model:OptoscribeCortex",
        "parameters": "parameters",
        "changes": {},
        "sheets": {name: SHEETS.get(name, name) for name in setup.cortex.population},
    }
