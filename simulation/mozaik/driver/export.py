"""Building a lab's model, and writing down what NEST was given. Optoscribe judges it."""

import hashlib
import pickle
from pathlib import Path
from typing import Any

import nest
import numpy as np

from . import workflow
from .channel import FOLDER, Channel, RefusalError

_NOT_PARAMETERS = {"global_id", "local_id", "thread", "thread_local_id", "vp", "V_m"}
_NULL_INPUT_MS = 150.0


def _connectors(model: Any) -> dict[str, Any]:
    """A connector that drew no synapse has no projection."""
    return {name: each for name, each in model.connectors.items() if hasattr(each, "proj")}


def _synapses(connector: Any) -> np.ndarray:
    """Rows of source, target, weight and delay, in a fixed order."""
    listed = getattr(connector.proj._connector, "conn_list", None)
    rows = np.asarray(connector.proj.get(["weight", "delay"], "list") if listed is None else listed)
    rows = rows.reshape(-1, 4).astype(float)
    return np.asarray(rows[np.lexsort((rows[:, 0], rows[:, 1]))])


def digest_of(model: Any) -> str:
    digest = hashlib.sha256()
    for sheet in model.sheets.values():
        digest.update(sheet.pop.positions.astype("<f4").tobytes())
    for connector in _connectors(model).values():
        digest.update(_synapses(connector).astype("<f4").tobytes())
    return digest.hexdigest()


def _plain(status: dict[str, Any]) -> dict[str, Any]:
    kept = {k: v.item() if isinstance(v, np.generic) else v for k, v in status.items()}
    return {name: value for name, value in kept.items() if isinstance(value, (int, float, str))}


def _retinal_input(model: Any) -> dict[str, dict[str, float]]:
    """What each LGN sheet gets under a blank screen."""
    retina = getattr(model, "input_layer", None)
    if retina is None:
        return {}
    if type(retina).__name__ != "SpatioTemporalFilterRetinaLGN":
        raise RefusalError(f"Our engine cannot represent the input layer {type(retina).__name__}.")
    retina.provide_null_input(model.input_space, _NULL_INPUT_MS, 0)
    noise = retina.parameters.noise
    return {
        name: {
            "bias_pa": float(sources[0]._device.get("amplitude_values")[-1]) + 1000 * noise.mean,
            "noise_pa": 1000 * noise.stdev,
            "noise_step_ms": float(retina.ncs[name][0]._device.get().get("dt", nest.resolution)),
        }
        for name, sources in retina.scs.items()
    }


def _describe_sheet(index: int, sheet: Any) -> dict[str, Any]:
    nodes, status = sheet.pop.node_collection, _plain(sheet.pop.node_collection[0].get())
    names = [name for name in status if name not in _NOT_PARAMETERS]
    scale = getattr(sheet, "magnification_factor", None)
    orientations = [
        cell.get("LGNAfferentOrientation", np.nan) for cell in sheet.get_neuron_annotations()
    ]
    np.savez(
        FOLDER / f"sheet-{index}.npz", positions=sheet.pop.positions, orientation_rad=orientations
    )
    return {
        "status": status,
        "varying": [
            name for name, values in nodes.get(names).items() if len(np.unique(values)) > 1
        ],
        "um_per_degree": scale,
        "size_degrees": [sheet.size_x, sheet.size_y],
        "min_depth_um": sheet.parameters.get("min_depth"),
        "stimulators": [type(each).__name__ for each in sheet.artificial_stimulators],
    }


def _describe_projection(index: int, connector: Any) -> dict[str, Any]:
    projection, rows = connector.proj, _synapses(connector)
    np.save(FOLDER / f"projection-{index}.npy", rows)
    # Reading every synapse back from NEST would take longer than the build, so one is sampled.
    strongest = rows[np.abs(rows[:, 2]).argmax()]
    source, target = (
        sheet.pop.node_collection[int(cell)]
        for sheet, cell in zip((connector.source, connector.target), strongest)
    )
    found = nest.GetConnections(source, target, synapse_label=projection.nest_synapse_label)
    sample = max((each.get() for each in found), key=lambda status: abs(status["weight"]))
    return {
        "source": connector.source.name,
        "target": connector.target.name,
        "count": len(rows),
        "model": nest.GetDefaults(projection.nest_synapse_model)["synapse_model"],
        "status": _plain(sample),
        "mixed_signs": bool(rows[:, 2].min() < 0 < rows[:, 2].max()),
        "as_listed": bool(
            np.isclose(abs(sample["weight"]), abs(strongest[2]))
            and abs(sample["delay"] - strongest[3]) < nest.resolution
        ),
    }


def run(channel: Channel) -> None:
    def describe(model: Any) -> list[Any]:
        connectors = _connectors(model)
        with Path(channel.request["light_table"]).open("rb") as file:  # as Mozaik reads it
            np.save(FOLDER / "light.npy", pickle.load(file, encoding="latin1"))  # noqa: S301
        channel.say(
            model={
                "step_ms": nest.resolution,
                "reset": model.parameters.reset,
                "connections": nest.num_connections,
                "retina": _retinal_input(model),
                "sheets": {
                    s.name: _describe_sheet(i, s) for i, s in enumerate(model.sheets.values())
                },
                "projections": {
                    name: _describe_projection(index, connectors[name])
                    for index, name in enumerate(connectors)
                },
                "digest": digest_of(model),
            }
        )
        channel.say(done=True)
        raise SystemExit  # since Mozaik cannot finish a workflow that has no experiment

    workflow.start(channel.request, describe)
