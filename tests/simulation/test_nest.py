from importlib.util import find_spec

import numpy as np
import psutil
import pytest

from benchmarks import suppression
from benchmarks.nest_film import SPARSE, difference, film_for, rates_hz
from simulation.cortex import lsv1m
from simulation.cortex.model import Population, Projection
from simulation.engines.native import NativeEngine, WarmCortex, darkness
from simulation.engines.nest import NestCortex, NestEngine
from simulation.errors import EngineError
from simulation.prosthesis.exposure import Opened
from simulation.setups import Setup
from simulation.trials import Trial
from tests.conftest import require
from tests.support.circuits import PACEMAKER, circuit, micro_setup

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def nest_is_installed():
    require(find_spec("nest"), "NEST")


def in_both(cortex, currents_pa):
    with NestCortex(cortex, currents_pa.shape[1], seed=1, threads=1) as nest:
        return WarmCortex(cortex).run(10, currents_pa, key=1), nest.run(10, currents_pa)


def counts_in_both(neuron, currents_pa):
    cells = currents_pa.shape[1]
    both = in_both(circuit([Population("L23E", cells, neuron)]), currents_pa)
    return (np.bincount(spikes.cell, minlength=cells) for spikes in both)


@pytest.mark.parametrize("neuron", [lsv1m.EXCITATORY, lsv1m.INHIBITORY])
def test_a_cell_fires_as_in_nest_from_threshold_to_saturation(neuron):
    ripple = 1 + 0.1 * np.random.default_rng(0).standard_normal((3000, 1))
    ours, theirs = counts_in_both(neuron, ripple * np.geomspace(50, 20_000, 60))
    assert theirs[0] == 0
    assert theirs[-1] == theirs[-2] > 1400
    np.testing.assert_allclose(ours, theirs, rtol=0.02)


@pytest.mark.parametrize("neuron", [lsv1m.EXCITATORY, lsv1m.INHIBITORY])
def test_a_constant_current_gives_nests_count_but_at_the_edge_of_a_stair(neuron):
    """Intervals are whole steps, so the count is a staircase, whose edges can differ a little."""
    currents_pa = np.outer([0.995, 1, 1.005], np.geomspace(60, 20_000, 120))
    ours, theirs = counts_in_both(neuron, np.tile(currents_pa.ravel(), (1000, 1)))
    ours, theirs = ours.reshape(3, -1)[1], theirs.reshape(3, -1)
    assert ((theirs.min(0) <= ours) & (ours <= theirs.max(0))).all()
    assert np.isclose(ours, theirs[1], rtol=0.02).mean() > 0.98


@pytest.mark.parametrize("shortest_delay", [1, 3, 5])
def test_delays_depression_and_inhibition_give_nests_spike_times(shortest_delay):
    populations = [Population("drivers", 2, PACEMAKER), Population("L23E", 6, lsv1m.EXCITATORY)]
    delays = [shortest_delay + extra for extra in (0, 1, 2, 9, 60, 140)]
    wiring = [
        (
            Projection("drivers", "L23E", "excitatory", 30, 30),
            [(0, t, d, 1 + t / 4) for t, d in enumerate(delays)],
        ),
        (Projection("drivers", "L23E", "inhibitory", 20, 70), [(1, t, 7, 1) for t in (1, 4)]),
    ]
    currents_pa = np.tile([480.0, 400.0], (300, 1))
    ours, theirs = in_both(circuit(populations, wiring), currents_pa)
    for cell in range(8):
        expected = theirs.step[theirs.cell == cell]
        assert len(expected) > 3
        np.testing.assert_allclose(ours.step[ours.cell == cell], expected, atol=cell >= 2)


def test_the_whole_network_under_a_film_agrees_with_nest_within_five_percent():
    light = film_for(setup := Setup.build(SPARSE))
    ours, theirs = (
        list(engine(setup, 1).run(Trial(light, 0, number) for number in range(trials)))
        for engine, trials in ((NativeEngine, 150), (NestEngine, 28))
    )
    ours_hz, theirs_hz = rates_hz(setup, ours), rates_hz(setup, theirs)
    intervals = dict(zip(setup.cortex.cells, difference(ours_hz, theirs_hz), strict=True))
    for name, ends in intervals.items():  # layer 4's are the widest
        assert np.abs(ends.mean() if name.startswith("L4") else ends).max() < 0.05, intervals
    cells = (np.bincount(np.concatenate([s.cell for s in own]))[:30] for own in (ours, theirs))
    assert np.corrcoef(*cells)[0, 1] > 0.99


def test_currents_reach_nest_on_time_across_its_requests():
    currents_pa = np.zeros((1300, 1))
    currents_pa[[0, 485, 489, 490, 491, 495, 1000, 1299]] = 2e4
    cortex = circuit([Population("drivers", 1, PACEMAKER)])
    with NestCortex(cortex, 1, seed=1, threads=1) as nest:
        theirs = nest.drive(10, map(Opened.of_currents, np.split(currents_pa, 130)))
    ours = WarmCortex(cortex).run(10, currents_pa, key=1)
    assert len(ours.step) > 5
    np.testing.assert_array_equal(ours.step, theirs.step)


@pytest.mark.parametrize("reversal_mv", [-69.5, 0])
def test_a_conductance_acts_on_a_cell_as_in_nest(reversal_mv):
    """It comes and goes across two of NEST's requests, beside a steady current."""
    ns = np.outer(np.arange(700) % 90 < 50, np.geomspace(0.5, 40, 12)).astype(np.float32)
    opened = Opened(np.float32(250 if reversal_mv else 40) + ns * np.float32(reversal_mv), ns)
    parts = [Opened(*pair) for pair in zip(*(np.split(own, 14) for own in opened), strict=True)]
    cortex = circuit([Population("L23E", 12, lsv1m.EXCITATORY)])
    with NestCortex(cortex, 12, seed=1, threads=1) as nest:
        theirs = np.bincount(nest.drive(100, parts).cell, minlength=12)
    live = WarmCortex(cortex).begin(100, key=1)
    ours = np.bincount(np.concatenate([live.advance(part).cell for part in parts]), minlength=12)
    assert np.ptp(theirs) > 50
    np.testing.assert_allclose(ours, theirs, rtol=0.02, atol=1)


def test_blue_light_on_gtacr2_halves_the_rate_in_nest_too(tiny):
    setup = Setup.around(tiny.cortex, suppression.with_gtacr2(tiny.spec))
    dark, ours = suppression.rates_hz(NativeEngine(setup, 1), [0, 0.3], 20).mean(1)
    theirs = suppression.rates_hz(NestEngine(setup, 1), [0.3], 1).mean()
    assert max(ours, theirs) < dark / 2
    assert abs(theirs - ours) < 0.1 * dark


def test_a_crash_is_reported():
    with NestCortex(micro_setup().cortex, 0, seed=1) as nest:
        nest.process.kill()
        with pytest.raises(EngineError, match="NEST stopped"):
            nest.run(1, darkness(1))


def test_cancelling_ends_the_process(tiny):
    def cancel():
        started.extend(
            child for child in psutil.Process().children() if "nest_process" in str(child.cmdline())
        )
        raise InterruptedError

    started = []
    with pytest.raises(InterruptedError):
        next(NestEngine(tiny).run([Trial(tiny.flash(np.zeros((24, 24))), 0)], cancel))
    assert [process.is_running() for process in started] == [False]
