"""Physical light, heat, a second colour and gratings, through the site and the commands."""

import csv
import io
import json
from dataclasses import asdict

import numpy as np
import pynwb
import pytest
from optoscribe_client import Client

from benchmarks.site import npy, optoscribe
from simulation.engines.native import NativeEngine
from simulation.light import Light
from simulation.prosthesis.opsins import OPSINS
from simulation.setups import Setup
from simulation.spec import PRESETS
from tests.backend.test_api import LETTER
from tests.backend.test_learning import created
from tests.backend.test_light import played, remove

TWO = {"emitter": "physical", "opsins": ["chrimsonr", "gtacr2"]}


def client_of(site, setup):
    return Client(site.url, site.api.headers["Authorization"].removeprefix("Token "), setup)


def rows_of(answer):
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def imported_again(site, state):
    bundle = site.api.get(f"experiments/{state['id']}/bundle/").content
    return created(site.api.post("experiments/import/", files={"file": bundle}))


@pytest.fixture(scope="module")
def two(site, tiny):
    """It needs only its cortex, so its preparation is stopped."""
    # A worker that is frozen as it starts would keep the others from starting.
    remove(site, played(site, drive=0, trials=1))
    with site.frozen_worker("training"):
        created(site.api.post("setups/", json={"name": "two", "like": "tiny", "settings": TWO}))
        state = played(site, setup="two", drive=0, trials=1)
        site.api.post("setups/two/cancel/").raise_for_status()
    yield Setup.around(tiny.cortex, tiny.spec.changed(TWO))
    remove(site, state)
    site.api.delete("setups/two/").raise_for_status()


def test_a_setup_like_another_states_its_light(site, two):
    setup = site.get("setups/two/")
    assert setup["fingerprint"] == two.fingerprint
    assert [(c["opsin"], c["wavelength_nm"]) for c in setup["light"]["colours"]] == [
        ("ChrimsonR", 590),
        ("GtACR2", 470),
    ]
    assert (setup["light"]["convention"], setup["light"]["max_warming_c"]) == ("physical light", 2)
    assert site.get("setups/tiny/")["light"]["max_warming_c"] is None
    refused = site.api.post("setups/", json={"name": "other", "like": "nowhere"})
    assert "no setup named 'nowhere'" in refused.text


def test_the_client_measures_a_pattern_as_python_does(site, two):
    for pattern in (LETTER, np.array([LETTER, 1 - LETTER])):
        found, expected = client_of(site, "two").light(pattern), two.meter.report(pattern)
        assert found.keys() == expected.keys()
        for name, value in expected.items():
            np.testing.assert_array_equal(found[name], value)
    assert found["flux"].shape == (2, two.cortex.population["L23E"].count)
    for bad in (np.ones((3, 24, 24)), np.ones(24), 2 * LETTER):
        assert site.api.post("setups/two/light/", files={"file": npy(bad)}).status_code == 400


def test_light_of_two_colours_that_is_too_warm_is_simulated_marked_and_exported(
    site, two, tmp_path
):
    drives = np.array([[LETTER, np.ones_like(LETTER)]], np.float32)
    state = played(site, npy(drives), setup="two", duration_ms=100, trials=1)
    assert (state["overheats"], state["light"]["colours"]) == (True, 2)
    np.testing.assert_array_equal(site.download(state["arrays"]["light"]), drives)
    film = site.get(f"experiments/{state['id']}/film/")
    assert (film["second_mean_drive"][0], film["light"][0]) == (1, LETTER.tolist())
    assert film["mean_rate_hz"][-1] < 1

    pattern = site.get(f"experiments/{state['id']}/maps/")["pattern_id"]
    warming, power = site.get(f"patterns/{pattern}/warming/"), two.meter.power(Light(drives, 100))
    assert np.max(warming["warming_map_c"]) == pytest.approx(power["warming_c"], abs=1e-3)
    (row,) = rows_of(site.api.get(f"experiments/{state['id']}/scores/"))
    assert {name: float(row[name]) for name in power} == pytest.approx(power)
    (tmp_path / "a.nwb").write_bytes(site.api.get(f"experiments/{state['id']}/nwb/").content)
    stored = pynwb.read_nwb(tmp_path / "a.nwb").stimulus["led_drives"]
    np.testing.assert_array_equal(stored["second_drives"].data[:], drives[:, 1])

    copy = imported_again(site, state)
    assert copy["overheats"]
    np.testing.assert_array_equal(site.download(copy["arrays"]["light"]), drives)
    dim = played(site, npy(drives / 10), setup="two", trials=1)
    assert (dim["overheats"], dim["light"]["flash"]) == (False, True)
    for each in (state, copy, dim):
        remove(site, each)


def test_a_limit_on_warming_binds_a_decoder_and_every_export_names_the_convention(site):
    target, named = site.samples()["Spots"], "Mozaik's convention (point emitters)"
    free, held = (
        site.outcome(site.submit([target], decoder="proportional", trials=1, limits=limits))
        for limits in ({}, {"max_warming_c": 0.02})
    )
    assert free["scores"]["light"]["warming_c"] > 0.03
    assert 0.0199 < held["scores"]["light"]["warming_c"] <= 0.02
    assert held["scores"]["controls"]["darkness"]["light"]["emitted_mw"] == 0
    path = f"experiments/{held['id']}"
    assert held["convention"] == site.download(f"{path}/arrays/all/")["convention"] == named
    assert site.download("setups/tiny/arrays/")["convention"] == named
    for route in (f"{path}/scores/", "experiments/table/?setup=tiny"):
        assert {row["convention"] for row in rows_of(site.api.get(route))} == {named}
    assert named in site.api.get(f"{path}/figure/svg/").text
    assert named.encode() in site.api.get(f"{path}/nwb/").content


def test_gratings_are_targets_with_vision_and_antoliks_protocol_beside_their_tuning(site):
    lab = client_of(site, "tiny")
    targets = [lab.grating(angle, trials=4, seed=0, private=True) for angle in (0, 90)]
    assert site.get(f"targets/{targets[1]}/")["grating"]["orientation_deg"] == 90
    state = site.outcome(site.submit(targets, decoder="antolik", trials=3))
    controls = state["scores"]["controls"]
    assert controls["vision"]["light"]["emitted_mw"] == 0
    for scores in (state["scores"], controls["vision"], controls["antolik"]):
        assert scores["tuning"]["selectivity"]["mean"] > 0.25
        assert (
            scores["tuning"]["angle_error_deg"]["mean"] < 30
        )  # chance is 45, and the map is under a hypercolumn
    assert abs(controls["darkness"]["tuning"]["selectivity"]["mean"]) < 0.05
    trials = site.get(f"experiments/{state['id']}/trials/")
    last = [each for each in trials if each["condition"] == "decoded"][-1]
    tuning = last["target_scores"]["tuning"]
    assert abs(tuning["decoded_deg"] - 90) < min(tuning["angle_error_deg"]["mean"] + 1, 45)

    copy = imported_again(site, state)
    assert copy["scores"] == state["scores"]
    again = site.api.post(f"experiments/{copy['id']}/rerun/", json={"seed": 0})
    assert site.outcome(created(again)["id"])["scores"] == state["scores"]
    for bad in ({}, {"orientation_deg": "nan"}, {"orientation_deg": 0, "contrast": 2}):
        assert site.api.post("targets/grating/", json={"setup": "tiny", **bad}).status_code == 400


def test_a_seen_picture_gets_a_fresh_trial_of_vision_as_a_control(site):
    target = created(site.upload("F.npy", npy(LETTER), kind="seen", trials=1, seed=0))
    assert target["has_picture"]
    state = site.outcome(site.submit([target["id"]], decoder="proportional", trials=1))
    controls = state["scores"]["controls"]
    assert "antolik" not in controls
    assert "tuning" not in controls["vision"]
    assert controls["vision"]["column_rmse_hz"]["mean"] > 0  # so it is not the target's own trial
    assert (
        controls["vision"]["column_correlation"]["mean"]
        > controls["darkness"]["column_correlation"]["mean"]
    )
    assert "vision" in imported_again(site, state)["scores"]["controls"]


@pytest.mark.slow
def test_the_commands_add_a_setup_like_another_and_measure_its_light(home, tmp_path, tiny):
    constants = {key.upper(): value for key, value in asdict(OPSINS["gtacr2"]).items()}
    (tmp_path / "mine.json").write_text(json.dumps(constants), "utf-8-sig")
    array = ("--led-count", 12, "--led-pitch-um", 60, "--led-size-um", 40, "--shift-um", 20, -10)
    opsins = ("--opsins", "Vf-Chrimson", tmp_path / "mine.json", "--expressing", 0.6)
    said = optoscribe(
        home, "addsetup", "mine", "--like", "tiny", *array, *opsins, "--efficiency", 0.01
    )
    assert "under physical light" in said.stdout
    assert "under physical" in optoscribe(home, "addsetup", "plain").stdout

    np.save(pattern := tmp_path / "in.npy", np.ones((12, 12)))
    out = ("--setup", "mine", "--out", tmp_path / "out.npz")
    assert "over the limit of 2 °C" in optoscribe(home, "light", pattern, *out).stdout
    found = dict(np.load(tmp_path / "out.npz"))
    assert found["emitted_mw"] == pytest.approx(0.39 * 144 * 0.04**2, rel=1e-3)
    assert found["heat_mw"] == pytest.approx(100 * found["emitted_mw"])
    np.testing.assert_array_equal(found["x_um"], tiny.cortex.x_um[tiny.cortex.cells["L23E"]])
    assert len(list(home.glob("cortices/*"))) == 1

    setup = Setup.open(home / "setups/2/model")
    np.testing.assert_array_equal(found["flux"], setup.prosthesis.flux(np.ones((12, 12))))
    assert "over the limit" in optoscribe(home, "play", pattern, "--frame-ms", 40, *out).stderr
    expected = NativeEngine(setup).play(Light(np.ones((12, 12)), 40), seed=0)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["rates_hz"], expected)
    assert np.load(tmp_path / "out.npz")["warming_c"] == found["warming_c"]
    assert PRESETS["implant"].growth == PRESETS["small"].growth
