"""From what the driver exports to a cortex."""

import numpy as np
import pytest

from simulation.engines import nest_terms
from simulation.errors import InputError
from simulation.mozaik import doctor
from simulation.mozaik.models import SHEETS
from simulation.mozaik.translation import cortex_of, name_populations
from simulation.setups import Setup
from simulation.spec_checks import LIGHTABLE


@pytest.fixture(scope="module")
def cortex():
    return Setup.build(doctor.SPEC).cortex


def exported(cortex, folder):
    """As Mozaik would have it: the LGN first, places in degrees, and synapses in any order."""
    model = {"step_ms": 0.1, "reset": False, "retina": {}, "sheets": {}, "projections": {}}
    model["connections"] = len(cortex.slots)
    for index, population in enumerate(cortex.populations[::-1]):
        name, cells, cell = (
            SHEETS[population.name],
            cortex.cells[population.name],
            population.neuron,
        )
        kind, status = nest_terms.neuron(cell)
        if name.startswith("X_"):
            kind, status["g_L"] = "iaf_cond_exp", cell.leak_ns
            model["retina"][name] = {
                "bias_pa": cell.bias_pa,
                "noise_pa": cell.noise_pa,
                "noise_step_ms": 0.1,
            }
            model["connections"] += 2 * population.count
        model["sheets"][name] = {
            "status": {**status, "model": kind, "I_e": 0.0},
            "min_depth_um": 100 if population.name in LIGHTABLE else None,
            **{"varying": [], "stimulators": [], "um_per_degree": 1000},
        }
        places = [cortex.x_um[cells] / 1000, cortex.y_um[cells] / 1000, cortex.depth_um[cells]]
        np.savez(
            folder / f"sheet-{index}.npz",
            positions=np.nan_to_num(places),
            orientation_rad=cortex.orientation_rad[cells],
        )
    for index, projection in enumerate(cortex.projections):
        source, target, steps, weight_ns = nest_terms.synapses(cortex, index)
        rows = np.random.default_rng(0).permutation(
            np.stack([source, target, weight_ns, 0.1 * steps], 1)
        )
        np.save(folder / f"projection-{index}.npy", rows)
        model["projections"][f"P{index}"] = {
            **{"source": SHEETS[projection.source], "target": SHEETS[projection.target]},
            **{
                "count": len(rows),
                "model": "tsodyks_synapse_lbl",
                "mixed_signs": False,
                "as_listed": True,
            },
            "status": {**nest_terms.depression(projection), "weight": weight_ns[0]},
        }
    return model


def translate(model, folder):
    names = name_populations(list(model["sheets"]), {name: SHEETS[name] for name in LIGHTABLE})
    return cortex_of(model, folder, names)


def test_a_cortex_survives_the_round_trip(cortex, tmp_path):
    again = translate(exported(cortex, tmp_path), tmp_path)
    assert again.population == cortex.population
    assert list(again.population)[:2] == list(LIGHTABLE)
    for name in ("x_um", "y_um", "depth_um"):
        for population, cells in cortex.cells.items():
            np.testing.assert_allclose(
                getattr(again, name)[again.cells[population]], getattr(cortex, name)[cells], 1e-6
            )
    for index in range(len(cortex.projections)):
        np.testing.assert_allclose(
            *(np.stack(nest_terms.synapses(c, index)) for c in (again, cortex)), 1e-6
        )


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        ("sheets V1_Exc_L4 status model", "hh_cond_exp", "V1_Exc_L4 has the cell type hh_cond_exp"),
        ("sheets V1_Exc_L4 status V_peak", -56.0, "v_spike"),
        ("sheets V1_Inh_L4 varying", ["C_m"], "C_m varying"),
        ("sheets V1_Inh_L4 stimulators", ["Kick"], "a Kick stimulator"),
        ("retina X_ON noise_step_ms", 1.0, "X_ON has noise"),
        ("projections P3 model", "stdp_synapse_lbl", "P3 has the synapse type stdp_synapse"),
        ("projections P3 status tau_fac", 1.0, "facilitation"),
        ("projections P3 target", "X_ON", "onto the LGN"),
        ("projections P3 as_listed", False, "changed after"),
        ("connections", 10**7, "not those of a Mozaik connector"),
        ("step_ms", 0.2, "time_step"),
        ("reset", True, "reset"),
    ],
)
def test_what_our_engine_lacks_is_refused_by_name(cortex, tmp_path, path, value, said):
    model = holder = exported(cortex, tmp_path)
    *parents, last = path.split()
    for key in parents:
        holder = holder[key]
    holder[last] = value
    with pytest.raises(InputError, match=said):
        translate(model, tmp_path)
