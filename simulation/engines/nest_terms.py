"""Our neurons and synapses under NEST's names."""

from simulation.cortex.model import Adex, Cortex, NoisyLif, Projection, Synapses

SHARED_NAMES = {
    "capacitance_pf": "C_m",
    "rest_mv": "E_L",
    "threshold_mv": "V_th",
    "reset_mv": "V_reset",
    "refractory_ms": "t_ref",
}
ADEX_NAMES = SHARED_NAMES | {
    "leak_ns": "g_L",
    "slope_mv": "Delta_T",
    "peak_mv": "V_peak",
    "adaptation_ns": "a",
    "adaptation_jump_pa": "b",
    "adaptation_tau_ms": "tau_w",
    "excitatory_tau_ms": "tau_syn_ex",
    "inhibitory_tau_ms": "tau_syn_in",
    "excitatory_reversal_mv": "E_ex",
    "inhibitory_reversal_mv": "E_in",
}
DEPRESSION_NAMES = {"release": "U", "recovery_ms": "tau_rec", "inactivation_ms": "tau_psc"}


def _renamed(values: object, names: dict[str, str]) -> dict[str, float]:
    return {theirs: float(getattr(values, ours)) for ours, theirs in names.items()}


def neuron(cell: Adex | NoisyLif) -> tuple[str, dict[str, float]]:
    """A model and its parameters. A `NoisyLif` also needs a generator for its noise."""
    if isinstance(cell, NoisyLif):
        own = {"tau_m": cell.capacitance_pf / cell.leak_ns, "I_e": float(cell.bias_pa)}
        return "iaf_psc_delta", _renamed(cell, SHARED_NAMES) | own
    return "aeif_cond_exp", _renamed(cell, ADEX_NAMES)


def depression(projection: Projection) -> dict[str, float]:
    """The parameters of a `tsodyks_synapse`."""
    return _renamed(projection, DEPRESSION_NAMES) | {"tau_fac": 0.0}


def synapses(cortex: Cortex, index: int) -> Synapses:
    """NEST tells inhibition by a negative weight."""
    listed, sign = (
        cortex.synapses(index),
        -1 if cortex.projections[index].receptor == "inhibitory" else 1,
    )
    return listed._replace(weight_ns=sign * listed.weight_ns.astype(float))
