"""Trying an installation of Mozaik on a very small experiment."""

import time
from pathlib import Path

import numpy as np

from simulation.engines.base import Check, carry_on
from simulation.engines.registry import is_on_cluster
from simulation.errors import EngineError
from simulation.mozaik import installation
from simulation.mozaik.engine import MozaikEngine
from simulation.samples import letter_f
from simulation.setups import Setup
from simulation.spec import SetupSpec
from simulation.trials import Trial

SPEC = SetupSpec(
    sheet_um=500.0,
    density_per_mm2=400.0,
    led_count=16,
    map_bins=16,
    max_intensity=10.0,
    emitter="point",
)
_PATIENCE_S = 600


def _try(log: Path | None, check: Check) -> dict[str, str]:
    deadline = time.monotonic() + _PATIENCE_S

    def check_in_time() -> None:
        check()
        if time.monotonic() > deadline:
            raise EngineError(f"Mozaik did not finish a tiny experiment in {_PATIENCE_S} s.")

    installation.interpreter()
    engine = MozaikEngine(Setup.build(SPEC), log, threads=1)
    trial = Trial(engine.setup.flash(letter_f(SPEC.leds)), seed=0)
    ((spikes, peaks_pa),) = engine.outcomes([trial], check_in_time)
    lit = (spikes.time_ms > SPEC.light_on_ms) & (spikes.time_ms <= SPEC.light_off_ms)
    driven = np.flatnonzero(peaks_pa > 0.8 * peaks_pa.max())
    if np.isin(driven, spikes.cell[lit]).mean() < 0.5:
        raise EngineError("Mozaik ran, but its most brightly lit cells did not fire.")
    return engine.versions


def examine(log: Path | None = None, check: Check = carry_on) -> dict[str, str]:
    """Return the versions, or raise with what is wrong. Pages offer Mozaik once this has passed."""
    try:
        if is_on_cluster("mozaik"):
            from simulation.cluster.engine import call

            versions: dict[str, str] = call(_try, log, check)
        else:
            versions = _try(log, check)
    except EngineError:
        installation.record_verdict(works=False)
        raise
    installation.record_verdict(works=True)
    return versions
