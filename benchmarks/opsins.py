"""The four-state opsins against Cleo's, under steps and pulse trains over four decades of flux.

Cleo needs libraries of its own, so give the Python of an environment that has `cleosim`.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.common import print_table
from simulation.light import Light
from simulation.prosthesis.conventions import ConventionalOptics
from simulation.prosthesis.device import Prosthesis
from simulation.prosthesis.exposure import Opened, Photocurrents
from simulation.prosthesis.opsins import OPSINS
from simulation.prosthesis.spread import LightTable

#: In photons/s/cm².
FLUXES = (1e15, 1e16, 1e17, 1e18, 1e19)
HELD_MV = -55.0
_ONE_LED = np.ones((1, 1))
LIGHTS = {
    "A step of 200 ms": Light(np.array([1, 1, 0]).reshape(3, 1, 1), 100),
    "5 ms at 40 Hz": Light(_ONE_LED, 300).pulsed(40, 5),
    "1 ms at 100 Hz": Light(_ONE_LED, 300).pulsed(100, 1),
}
_CLEOS = {"chr2": "chr2_b4s", "vf-chrimson": "vfchrimson_4s", "gtacr2": "gtacr2_4s"}
# Cleo's own equations and constants, in Brian 2, on cells that are held at one potential.
_IN_CLEO = """
import sys
import brian2 as b2, cleo, numpy as np
b2.prefs.codegen.target = "numpy"
b2.defaultclock.dt = 0.02 * b2.ms
path, name, held_mv = sys.argv[1], sys.argv[2], float(sys.argv[3])
flux, opsin = np.load(path), getattr(cleo.opto, name)()
model = opsin.model.replace("IOPTO_VAR_NAME_post", "current").replace("V_VAR_NAME_post", "held")
model = model.replace("(clock-driven)", "").replace("(summed)", "").replace("phi_pre", "phi")
shown = b2.TimedArray(flux / b2.cm**2 / b2.second, b2.ms)
cells = b2.NeuronGroup(
    flux.shape[1],
    model + "\\nphi : 1 / second / meter**2\\ndcharge/dt = current : coulomb",
    method="rk4",
    namespace={**opsin.params, "held": held_mv * b2.mV, "shown": shown},
)
cells.run_regularly("phi = shown(t, i)", b2.ms)
opsin.init_syn_vars(cells)
cells.rho_rel = 1
charges = b2.StateMonitor(cells, "charge", True, dt=b2.ms)
b2.run((len(flux) + 1) * b2.ms)
np.save(path, np.diff(charges.charge / b2.ms / b2.pA).T)
"""


def opened_by(fluxes: Sequence[float], light: Light, opsin: str = "chrimsonr") -> Opened:
    """Of cells that get those fluxes from one LED."""
    optics = ConventionalOptics(csr_array(np.asarray(fluxes, np.float32)[:, None]))
    prosthesis = Prosthesis(LightTable.fitted(), (optics,), (OPSINS[opsin],))
    return Photocurrents(prosthesis).advance(light.drives, light.frames).of_cells(len(fluxes))


def currents_pa(opsin: str, light: Light) -> np.ndarray:
    pa, ns = opened_by(FLUXES, light, opsin)
    return pa - ns * HELD_MV


def flux_in_time(light: Light) -> np.ndarray:
    drives = np.where(light.frames < 0, 0, light.drives.ravel()[light.frames])
    return np.outer(drives, FLUXES)


def _cleos_pa(python: str, name: str) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "flux.npy"), np.hstack([*map(flux_in_time, LIGHTS.values())]))
        subprocess.run([python, "-c", _IN_CLEO, path, name, str(HELD_MV)], check=True, cwd=folder)
        return np.split(np.load(path), len(LIGHTS), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    python, rows = parser.parse_args().python, []
    for opsin, name in _CLEOS.items():
        errors, peaks_pa = [], ""
        for light, theirs in zip(LIGHTS.values(), _cleos_pa(python, name), strict=True):
            # A current that has all but died away is measured against a hundredth of its peak.
            scale_pa = np.maximum(np.abs(theirs), np.abs(theirs).max(0) / 100)
            errors.append(f"{(np.abs(currents_pa(opsin, light) - theirs) / scale_pa).max():.2%}")
            peaks_pa = peaks_pa or ", ".join(f"{pa:.4g}" for pa in np.abs(theirs).max(0))
        rows.append([OPSINS[opsin].name, *errors, peaks_pa])
    print_table(["The worst millisecond", *LIGHTS, "Cleo's peaks under the step, pA"], rows)


if __name__ == "__main__":
    main()
