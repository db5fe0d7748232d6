"""A Mozaik model that loads Optoscribe's cells and wiring."""

import json
from typing import Any

import nest
import numpy as np
from mozaik.models import Model
from mozaik.sheets.vision import SheetWithMagnificationFactor
from parameters import ParameterSet

from .channel import FOLDER
from .workflow import cell_ids, every_spike

_UM_PER_DEGREE = 1000.0
#: The PyNN cell for each of NEST's that has the parameters we set.
_CELLS = {"aeif_cond_exp": "EIF_cond_exp_isfa_ista", "iaf_psc_delta": "IF_curr_exp"}
_CONNECT_CHUNK = 2_000_000


class _LoadedSheet(SheetWithMagnificationFactor):  # type: ignore[misc]
    required_parameters = ParameterSet({"density": float, "min_depth": float, "max_depth": float})

    def __init__(self, model: Any, name: str, described: dict[str, Any], cells: Any) -> None:
        side_um, cell = (
            2 * float(np.abs(cells["positions_um"][:2]).max()),
            _CELLS[described["model"]],
        )
        count = len(cells["start_mv"])
        parameters = {
            "name": name,
            "cell": {"model": cell, "native_nest": False, "params": {}, "initial_values": {}},
            "sx": side_um,
            "sy": side_um,
            "density": 1e6 * count / side_um**2,
            "magnification_factor": _UM_PER_DEGREE,
            "min_depth": described["min_depth_um"],
            "max_depth": described["max_depth_um"],
            "mpi_safe": False,
            "artificial_stimulators": {},
            "recorders": every_spike(),
            "recording_interval": 1.0,
        }
        super().__init__(model, ParameterSet(parameters))
        self.pop = self.sim.Population(count, getattr(self.sim, cell)(), label=name)
        self.pop.positions = cells["positions_um"] / [[_UM_PER_DEGREE], [_UM_PER_DEGREE], [1]]
        self.pop.node_collection.set(described["parameters"])
        self.pop.node_collection.set(V_m=cells["start_mv"].tolist())
        if described["noise_pa"]:
            # One generator gives each of its targets a noise of its own.
            noise = nest.Create(
                "noise_generator", params={"std": described["noise_pa"], "dt": self.dt}
            )
            nest.Connect(noise, self.pop.node_collection, syn_spec={"delay": self.dt})


class OptoscribeCortex(Model):  # type: ignore[misc]
    """The cortex of an Optoscribe setup."""

    def __init__(self, sim: Any, num_threads: int, parameters: Any) -> None:
        super().__init__(sim, num_threads, parameters)
        described = json.loads((FOLDER / "model" / "cortex.json").read_bytes())
        for index, (name, sheet) in enumerate(described["sheets"].items()):
            _LoadedSheet(self, name, sheet, np.load(FOLDER / "model" / f"sheet-{index}.npz"))
        for index, projection in enumerate(described["projections"]):
            self._connect(f"projection-{index}", projection)

    def _connect(self, name: str, projection: dict[str, Any]) -> None:
        """In NEST itself, since PyNN would make one call per cell."""
        nest.CopyModel("tsodyks_synapse", name, projection["depression"])
        synapses = dict(np.load(FOLDER / "model" / f"{name}.npz"))
        ids = {end: cell_ids(self.sheets[projection[end]]) for end in ("source", "target")}
        for start in range(0, len(synapses["source"]), _CONNECT_CHUNK):
            part = {key: array[start : start + _CONNECT_CHUNK] for key, array in synapses.items()}
            values = {
                "weight": part["weight_ns"].astype(float),
                "delay": part["steps"] * self.sim.state.dt,
            }
            nest.Connect(
                *(ids[end][part[end]] for end in ids),
                "one_to_one",
                {"synapse_model": name, **values},
            )
