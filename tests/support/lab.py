"""Writing out the folder of `lab_model`."""

import shutil
from pathlib import Path

from simulation.mozaik.array import light_for_mozaik
from simulation.prosthesis.spread import LightTable

_FUNCTIONS = "mozaik.connectors.modular_connector_functions"


def _sheet(name, density):
    cell = {"v_rest": -70, "v_reset": -60.0, "v_thresh": -57.0, "delta_T": 0.8, "tau_refrac": 2.0}
    cell |= {"cm": 0.032, "tau_m": 8.0, "a": 0.0, "b": 0.02, "tau_w": 5.0, "i_offset": 0.0}
    everything = {"component": "mozaik.sheets.population_selector.RCAll", "variables": "spikes"}
    return {
        **{
            "name": name,
            "sx": 600.0,
            "sy": 600.0,
            "density": density,
            "min_depth": 100,
            "max_depth": 400,
        },
        **{"magnification_factor": 500.0, "mpi_safe": False, "artificial_stimulators": {}},
        "cell": {
            "model": "EIF_cond_exp_isfa_ista",
            "native_nest": False,
            "params": cell,
            "initial_values": {"v": -70.0},
        },
        "recorders": {"1": {**everything, "params": {}}},
        "recording_interval": 1.0,
    }


def _projection(receptor, weight_us):
    near = {"arborization_constant": 150.0, "arborization_scaler": 1.0}
    late = {"constant_scaler": 1.0, "linear_scaler": 0.004}
    return {
        "target_synapses": receptor,
        "short_term_plasticity": {"U": 0.6, "tau_rec": 40.0, "tau_psc": 3.0, "tau_fac": 0.0},
        "weight_functions": {
            "f": {
                "component": f"{_FUNCTIONS}.GaussianDecayModularConnectorFunction",
                "params": near,
            }
        },
        "delay_functions": {
            "d": {"component": f"{_FUNCTIONS}.LinearModularConnectorFunction", "params": late}
        },
        **{"weight_expression": "f", "delay_expression": "d", "base_weight": weight_us},
        **{"num_samples": 30, "num_samples_functions": {}, "num_samples_expression": ""},
        "local_module": None,
    }


def write_model(folder):
    shutil.copytree(Path(__file__).with_name("lab_model"), folder)
    light_for_mozaik(LightTable.fitted()).dump(folder / "light_scattering.pickle")
    parameters = {
        **{"name": "lab", "results_dir": "", "store_stimuli": False, "store_connections": False},
        **{
            "reset": False,
            "null_stimulus_period": 150.0,
            "input_space": None,
            "input_space_type": "",
        },
        **{"min_delay": 0.1, "max_delay": 20.0, "time_step": 0.1, "mpi_seed": 1, "pynn_seed": 2},
        "explosion_monitoring": {"sheet_name": "V1_Exc_L2/3", "threshold": 1000},
        "sheets": {
            "exc": _sheet("V1_Exc_L2/3", 1000.0),
            "inh": _sheet("V1_Inh_L2/3", 250.0),
            "up": _projection("excitatory", 0.004),
            "down": _projection("inhibitory", 0.0003),
        },
    }
    (folder / "param").mkdir()
    (folder / "param" / "defaults").write_text(repr(parameters))
    return folder
