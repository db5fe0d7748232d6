from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.linalg import expm

from benchmarks import suppression
from benchmarks.opsins import FLUXES, HELD_MV, LIGHTS, currents_pa, flux_in_time
from simulation.engines.native import NativeEngine
from simulation.engines.registry import ENGINES
from simulation.errors import InputError
from simulation.light import Light
from simulation.prosthesis.opsins import OPSINS
from simulation.setups import Setup
from simulation.spec import PRESETS, SetupSpec
from simulation.trials import Spikes

#: What Cleo 0.20.0 gives under the step, at each of the fluxes, by `benchmarks.opsins`.
CLEOS_PEAKS_PA = {
    "chr2": [0.9494, 8.404, 49.15, 109.5, 126.9],
    "vf-chrimson": [4.929, 46.36, 300.7, 694.6, 805.5],
    "gtacr2": [62.25, 319.6, 571.4, 629, 635.9],
}
OWN = asdict(OPSINS["gtacr2"]) | {"name": "Mine"}


def exact_pa(o, fluxes):
    """One cell's mean over each millisecond, by matrix exponentials. The fifth state is charge."""
    steps = {}
    for flux in set(fluxes):
        first, second = ((flux / 100) ** n / ((flux / 100) ** n + o.phi_m**n) for n in (o.p, o.q))
        rates = np.zeros((5, 5))
        for origin, goal, rate in (
            *((0, 1, o.k1 * first), (2, 3, o.k2 * first), (1, 0, o.gd1), (3, 2, o.gd2)),
            *((1, 3, o.gf0 + o.kf * second), (3, 1, o.gb0 + o.kb * second), (2, 0, o.gr0)),
        ):
            rates[[goal, origin], origin] += rate, -rate
        rates[4, [1, 3]] = 1, o.gamma
        steps[flux] = expm(rates)
    states = [np.eye(5)[0]]
    for flux in fluxes:
        states.append(steps[flux] @ states[-1])
    return np.diff(np.array(states)[:, 4]) * o.g0_ns * (o.reversal_mv - HELD_MV)


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("name", CLEOS_PEAKS_PA)
def test_a_four_state_opsin_follows_its_equations(name, light):
    expected = np.array([exact_pa(OPSINS[name], own) for own in flux_in_time(LIGHTS[light]).T]).T
    scale = np.maximum(np.abs(expected), np.abs(expected).max(0) / 100)
    assert (np.abs(currents_pa(name, LIGHTS[light]) - expected) / scale).max() < 0.015


@pytest.mark.parametrize("name", CLEOS_PEAKS_PA)
def test_a_four_state_opsin_peaks_as_in_cleo(name):
    peaks_pa = np.abs(currents_pa(name, LIGHTS["A step of 200 ms"])).max(0)
    assert len(peaks_pa) == len(FLUXES)
    np.testing.assert_allclose(peaks_pa, CLEOS_PEAKS_PA[name], rtol=0.01)


@pytest.fixture(scope="module")
def two(tiny):
    return Setup.around(tiny.cortex, suppression.with_gtacr2(tiny.spec))


def test_blue_light_opens_the_red_opsin_too_and_red_leaves_gtacr2_shut(two):
    drives = np.eye(2)[:, :, None, None] * np.ones((24, 24))
    (red, _), (_, blue) = two.prosthesis.fluxes(drives)
    (red_on_red, blue_on_red), (red_on_blue, blue_on_blue) = two.prosthesis.felt_flux(drives)
    np.testing.assert_allclose(
        [red_on_red, blue_on_red, blue_on_blue], [red, 0.31 * blue, blue], 1e-6
    )
    assert not red_on_blue.any()
    light = Light(drives[1:], 50)
    assert two.currents_pa(light, -69.5)[-1].max() > 50  # where GtACR2 passes nothing
    assert two.currents_pa(light, -55)[-1].min() < -200


def test_light_of_one_colour_is_the_first(two):
    alone = Setup.around(two.cortex, replace(two.spec, opsins=("chrimsonr",)))
    light = Light(np.full((24, 24), 0.1), 60)
    np.testing.assert_array_equal(
        *(NativeEngine(each).play(light, seed=0) for each in (two, alone))
    )
    with pytest.raises(InputError, match=r"2 colours, but .* one"):
        NativeEngine(alone).play(suppression.blue(two.spec, 1), seed=0)


def test_blue_light_on_gtacr2_halves_the_resting_activity_within_the_limit_on_warming(small_engine):
    spec = suppression.with_gtacr2(PRESETS["implant"])
    engine = NativeEngine(Setup.around(small_engine.setup.cortex, spec))
    dark, lit = suppression.rates_hz(engine, [0, 0.15], 2).mean(1)
    assert lit < dark / 2
    assert not spec.overheats(engine.setup.meter.power(suppression.blue(spec, 0.15)))


def test_two_colours_give_the_same_spikes_however_the_run_is_cut(two):
    drives = np.random.default_rng(0).random((20, 2, 24, 24)) * [[[[0.3]], [[0.02]]]]
    drives[0], drives[1, 0] = 0, 0
    whole, cut = (NativeEngine(two).start([1]) for _ in range(2))
    parts = Spikes.joined([cut.advance(Light(frame[None], 7))[0] for frame in drives])
    (spikes,) = whole.advance(Light(drives, 7))
    assert sorted(zip(*parts, strict=True)) == sorted(zip(*spikes, strict=True))


def test_expression_is_drawn_once_and_scales_each_cells_current(small_engine):
    cortex, light = small_engine.setup.cortex, Light(np.full((80, 80), 0.2), 5)
    even, some, more = (
        Setup.around(cortex, SetupSpec(expressing=share, expression_spread=sigma))
        for share, sigma in ((1, 0), (0.6, 0.5), (0.8, 0.5))
    )
    strengths = some.prosthesis.expression
    assert np.mean(strengths > 0) == pytest.approx(0.6, abs=0.015)
    assert strengths[strengths > 0].mean() == pytest.approx(1, abs=0.02)
    assert np.log(strengths[strengths > 0]).std() == pytest.approx(0.5, abs=0.02)
    np.testing.assert_array_equal(more.prosthesis.expression * (strengths > 0), strengths)
    np.testing.assert_allclose(some.currents_pa(light), even.currents_pa(light) * strengths, 1e-5)


def test_a_setup_with_every_flaw_and_an_own_opsin_is_stored_whole(tiny, tmp_path):
    flaws = {"expressing": 0.5, "expression_spread": 0.3, "shift_um": [20, 5], "gap_um": 30}
    spec = tiny.spec.changed({"opsins": ["Vf_Chrimson", OWN], **flaws})
    (setup := Setup.around(tiny.cortex, spec)).save(tmp_path / "setup")
    opened, light = Setup.open(tmp_path / "setup"), Light(np.ones((1, 2, 24, 24)), 9)
    assert (opened.spec, replace(opened).fingerprint) == (spec, setup.fingerprint)
    named = Setup.around(tiny.cortex, replace(spec, opsins=("vf-chrimson", "gtacr2")))
    np.testing.assert_array_equal(opened.currents_pa(light), named.currents_pa(light))


@pytest.mark.parametrize(
    ("opsins", "said"),
    [
        (["ReaChR"], "no opsin named 'ReaChR'. Choose from chrimsonr, chr2"),
        ([], "one or two"),
        ("chr2", "a list"),
        (["chr2", "gtacr2"], "Both opsins answer best to 470 nm"),
        ([OWN | {"k1": -1}], "k1 must be a number from 0 to 100"),
        ([OWN | {"k1": float("nan")}], "k1 must be"),
        ([OWN | {"k3": 1}], "no constant named k3"),
        ([OWN | {"name": "<b>"}], "name is up to"),
        ([OWN | {"at_470_nm": 0}], "Neither colour"),
        ([{"name": "Mine"}], "also needs g0_ns"),
    ],
)
def test_bad_opsins_are_named(opsins, said):
    with pytest.raises(InputError, match=said):
        SetupSpec.from_dict({"opsins": opsins})


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"emitter": "physical"}, "physical light"),
        ({"opsins": ["chrimsonr", "gtacr2"]}, "the opsin GtACR2"),
        ({"expressing": 0.5}, "uneven expression"),
        ({"shift_um": [10, 0]}, "a shifted array"),
    ],
)
def test_mozaik_refuses_by_name_what_it_is_not_given(changes, said):
    assert not ENGINES["mozaik"].misfit(PRESETS["small"])
    with pytest.raises(InputError, match=f"cannot take {said}\\."):
        ENGINES["mozaik"].require(PRESETS["small"].changed(changes))
