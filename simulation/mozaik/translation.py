"""A model that Mozaik built, as a cortex. What our engine cannot represent is refused by name."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from simulation.cortex.model import STEP_MS, Adex, Cortex, NoisyLif, Population, Projection
from simulation.engines.nest_terms import ADEX_NAMES, DEPRESSION_NAMES, SHARED_NAMES
from simulation.errors import InputError
from simulation.mozaik.models import SHEETS
from simulation.prosthesis.optics import DEPTH_STEP_UM
from simulation.spec import MAPPED, UM_PER_DEGREE
from simulation.spec_checks import LIGHTABLE

#: Our cells fire when their potential diverges, which is as good as a peak this many slopes up.
_LEAST_RISE = 10
_INPUTS_PER_LGN_CELL = 2  # its bias and its noise


def _sheet_problems(sheet: dict[str, Any], retina: dict[str, float] | None) -> list[str]:
    status, problems = sheet["status"], [f"a {name} stimulator" for name in sheet["stimulators"]]
    if sheet["varying"]:
        problems.append(f"{', '.join(sheet['varying'])} varying from cell to cell")
    if status["model"] != ("iaf_cond_exp" if retina else "aeif_cond_exp"):
        return [*problems, f"the cell type {status['model']}"]
    if retina:
        if not np.isclose(retina["noise_step_ms"], STEP_MS):
            problems.append(f"noise that is redrawn every {retina['noise_step_ms']} ms")
        return problems
    if status["I_e"]:
        problems.append("a constant current (i_offset)")
    if not 0 < _LEAST_RISE * status["Delta_T"] <= status["V_peak"] - status["V_th"]:
        problems.append(f"a delta_T of 0, or a v_spike under {_LEAST_RISE} delta_T above threshold")
    if (sheet["min_depth_um"] or 0) % DEPTH_STEP_UM:
        problems.append(f"a min_depth that is no multiple of {DEPTH_STEP_UM:g} µm")
    return problems


def _projection_problems(projection: dict[str, Any], retina: dict[str, Any]) -> list[str]:
    status = projection["status"]
    if not projection["model"].startswith("tsodyks_synapse"):
        return [f"the synapse type {projection['model'].removesuffix('_lbl')}"]
    wrong = {
        "facilitation (tau_fac)": status["tau_fac"] != 0,
        "tau_rec equal to tau_psc": status["tau_rec"] == status["tau_psc"],
        "synapses onto the LGN": projection["target"] in retina,
        "weights of both signs": projection["mixed_signs"],
        "weights or delays that were changed after it was connected": not projection["as_listed"],
    }
    return [problem for problem, holds in wrong.items() if holds]


def _problems(model: dict[str, Any], counts: dict[str, int]) -> list[str]:
    problems = [
        *(
            f"{name} has {p}"
            for name, sheet in model["sheets"].items()
            for p in _sheet_problems(sheet, model["retina"].get(name))
        ),
        *(
            f"{name} has {p}"
            for name, each in model["projections"].items()
            for p in _projection_problems(each, model["retina"])
        ),
    ]
    if not np.isclose(model["step_ms"], STEP_MS):
        problems.append(f"the time_step is {model['step_ms']} ms, not {STEP_MS}")
    if model["reset"]:
        problems.append("reset is on")
    known = sum(projection["count"] for projection in model["projections"].values())
    known += _INPUTS_PER_LGN_CELL * sum(counts[name] for name in model["retina"])
    if not problems and model["connections"] != known:
        problems.append(
            f"{model['connections'] - known} connections are not those of a Mozaik connector"
        )
    return problems


def _neuron(status: dict[str, Any], retina: dict[str, float] | None) -> Adex | NoisyLif:
    if retina is None:
        return Adex(**{ours: status[theirs] for ours, theirs in ADEX_NAMES.items()})
    return NoisyLif(
        **{ours: status[theirs] for ours, theirs in SHARED_NAMES.items()},
        leak_ns=status["g_L"],
        bias_pa=retina["bias_pa"] + status["I_e"],
        noise_pa=retina["noise_pa"],
    )


def name_populations(sheets: list[str], lightable: dict[str, str]) -> dict[str, str]:
    """Our name for each sheet, with those that may be lit first. `lightable` is by our names."""
    if lightable[MAPPED] not in sheets:
        raise InputError(
            f"The model has no sheet {lightable[MAPPED]}. Choose the one to map with "
            f"--excitatory-sheet, from: {', '.join(sheets)}."
        )
    usual = {theirs: ours for ours, theirs in SHEETS.items() if ours not in LIGHTABLE}
    names = {theirs: ours for ours, theirs in lightable.items() if theirs in sheets}
    for sheet in sheets:
        names.setdefault(sheet, usual.get(sheet) or re.sub(r"\W", "_", sheet))
    if len(set(names.values())) < len(names):
        raise InputError(f"The sheets {', '.join(sheets)} cannot be told apart by their names.")
    return names


def _rows(
    table: np.ndarray, source: Population, target: Population, name: str
) -> tuple[np.ndarray, ...]:
    """A projection's row lengths, slots and weights in nS."""
    sources, targets = table[:, :2].T.astype(np.int64)
    slots = np.floor(table[:, 3] / STEP_MS + 0.5).astype(np.int64) * target.stride + targets
    if slots.max() >= 2**31:
        raise InputError(f"Our engine cannot represent the longest delays of {name}.")
    order = np.lexsort((slots, sources))
    return np.bincount(sources, minlength=source.count), slots[order], np.abs(table[order, 2])


def cortex_of(model: dict[str, Any], folder: Path, names: dict[str, str]) -> Cortex:
    """`model` and the arrays in `folder` are from the driver's export."""
    cells = {
        name: dict(np.load(folder / f"sheet-{i}.npz")) for i, name in enumerate(model["sheets"])
    }
    counts = {name: len(arrays["orientation_rad"]) for name, arrays in cells.items()}
    if problems := _problems(model, counts):
        raise InputError(f"Our engine cannot represent this model: {'; '.join(problems)}.")
    populations, places = {}, []
    for name, ours in names.items():
        sheet, (x, y, depth_um) = model["sheets"][name], cells[name]["positions"]
        neuron = _neuron(sheet["status"], model["retina"].get(name))
        populations[name] = Population(ours, counts[name], neuron)
        scale = sheet["um_per_degree"] or UM_PER_DEGREE
        depth_um = np.nan * depth_um if sheet["min_depth_um"] is None else depth_um
        places.append([scale * x, scale * y, depth_um, cells[name]["orientation_rad"]])

    projections, lengths, slots, weights = (
        [],
        [np.zeros(1, int)],
        [np.empty(0, np.uint32)],
        [np.empty(0, np.float32)],
    )
    for index, (name, each) in enumerate(model["projections"].items()):
        source, target = populations[each["source"]], populations[each["target"]]
        own = _rows(np.load(folder / f"projection-{index}.npy"), source, target, name)
        unit_ns = float(np.median(own[2])) or 1.0
        depression = {ours: each["status"][theirs] for ours, theirs in DEPRESSION_NAMES.items()}
        receptor: Any = "inhibitory" if each["status"]["weight"] < 0 else "excitatory"
        projections.append(Projection(source.name, target.name, receptor, unit_ns, **depression))
        lengths.append(own[0])
        slots.append(own[1].astype(np.uint32))
        weights.append((own[2] / unit_ns).astype(np.float32))
    x_um, y_um, depth_um, orientation_rad = np.concatenate(places, 1).astype(np.float32)
    return Cortex(
        tuple(populations.values()),
        tuple(projections),
        *(x_um, y_um, depth_um, orientation_rad),
        row_starts=np.concatenate(lengths).cumsum(),
        slots=np.concatenate(slots),
        weights=np.concatenate(weights),
    )
