from dataclasses import replace

import numpy as np
import pytest

from simulation.light import Light
from simulation.maps import Grid
from simulation.prosthesis.heat import film_warming_c, held_warming_c
from simulation.setups import Setup

K, CAPACITY = 0.53, 1046 * 3630


def disc_c(mw_per_mm2, radius_um, cycles_per_s=0):
    """At the centre of a disc on an insulated half-space. It is complex if the heat oscillates."""
    decay = np.sqrt((0.0085 + 2j * np.pi * cycles_per_s) * CAPACITY / K)
    return 1000 * mw_per_mm2 * (1 - np.exp(-decay * radius_um * 1e-6)) / (K * decay)


def disc(leds, radius_um):
    """It has the area of its LEDs."""
    inside = np.hypot(*leds.centres_um()) < radius_um
    return inside.astype(np.float32), leds.pitch_um * np.sqrt(inside.sum() / np.pi)


@pytest.mark.parametrize(
    ("leds", "radius_um"),
    [(Grid(81, 30), 1200), (Grid(80, 30), 200), (Grid(11, 240), 1200), (Grid(41, 400), 8000)],
)
def test_warming_is_that_of_the_closed_form(leds, radius_um):
    inside, radius_um = disc(leds, radius_um)
    warming_c = held_warming_c(inside * (leds.pitch_um / 1000) ** 2, leds, leds.pitch_um)
    assert warming_c.max() == pytest.approx(disc_c(1, radius_um).real, rel=0.02)


def test_a_small_led_is_a_hot_spot_and_heat_does_not_wrap_around():
    heat_mw = np.zeros((20, 20), np.float32)
    heat_mw[0, 0] = 1e-4
    warming_c = held_warming_c(heat_mw, Grid(20, 100), 10)
    assert warming_c[0, 0] == pytest.approx(disc_c(1, 10 / np.sqrt(np.pi)).real, rel=0.02)
    assert (np.diff(warming_c[0]) < 0).all()


@pytest.mark.parametrize("period_ms", [400, 4000, 60_000])
def test_a_film_is_as_warm_as_its_warmest_moment_once_it_has_run_for_good(period_ms):
    inside, radius_um = disc(leds := Grid(21, 30), 300)
    wave = (1 + np.sin(np.arange(40) * 2 * np.pi / 40)) / 2
    light = Light(np.multiply.outer(wave, inside), period_ms / 40)
    expected_c = disc_c(0.5, radius_um).real + abs(disc_c(0.5, radius_um, 1000 / period_ms))
    warming_c = film_warming_c(light, np.array([0.03**2]), leds, 30)
    assert warming_c.max() == pytest.approx(expected_c, rel=0.02)


def test_power_heat_and_warming_of_each_kind_of_light(tiny):
    spec = replace(tiny.spec, emitter="physical", efficiency=0.2, opsins=("chrimsonr", "gtacr2"))
    setup, full = Setup.around(tiny.cortex, spec), np.ones(spec.leds.shape)
    flash = setup.light_used(setup.flash(full))
    assert flash["emitted_mw"] == pytest.approx(0.39 * 0.72**2, rel=1e-3)
    assert flash["heat_mw"] == pytest.approx(5 * flash["emitted_mw"])
    assert setup.light_used(Light(full, 500)) == pytest.approx(flash)
    assert setup.light_used(Light(np.array([full, full]), 50)) == pytest.approx(flash, rel=1e-4)
    blue = setup.light_used(Light(np.array([[0 * full, full]]), 500))
    for name in ("emitted_mw", "warming_c"):
        assert blue[name] == pytest.approx(flash[name] * 590 / 470)
    pulsed = setup.light_used(Light(full, 1000).pulsed(20, 10))
    assert pulsed["emitted_mw"] == pytest.approx(flash["emitted_mw"])
    assert 0.2 < pulsed["warming_c"] / flash["warming_c"] < 0.3
