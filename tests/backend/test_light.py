"""A member's own light, and every experiment's film."""

import io
import json
import zipfile

import numpy as np
import pynwb
import pytest
import tifffile
from nwbinspector import Importance, inspect_nwbfile
from optoscribe_client import Client
from PIL import Image

from benchmarks.site import npy, optoscribe, wait_for
from simulation.engines.native import NativeEngine
from simulation.light import Light
from simulation.trials import Trial
from tests.backend.test_api import LETTER
from tests.backend.test_learning import created

FILM = np.array([LETTER, 0 * LETTER, 1 - LETTER, 0 * LETTER], np.float32)


def play(site, content=None, name="Light.npy", api=None, **fields):
    files = {"file": (name, content)} if content else None
    data = {"setup": site.setup, "trials": 2, "seed": 0, **fields}
    return (api or site.api).post("experiments/play/", files=files, data=data)


def played(site, *arguments, **fields):
    state = site.outcome(created(play(site, *arguments, **fields))["id"])
    assert state["status"] == "done", state["error"]
    return state


def remove(site, state):
    site.api.delete(f"experiments/{state['id']}/").raise_for_status()
    site.api.delete(f"bin/experiment/{state['id']}/").raise_for_status()


@pytest.fixture(scope="module")
def film(site):
    return played(site, npy(FILM), frame_ms=100)


def test_a_film_without_a_target_gives_the_engines_own_frames(site, film):
    assert (film["targets"], film["scores"], film["decoder"]) == ([], None, "own-light")
    assert film["light"]["description"] == "4 frames of 100 ms, for 0.4 s."
    setup, light = site.open_setup(), Light(FILM, 100)
    (spikes,) = NativeEngine(setup).run([Trial(light, 0, 1, "verification")])
    frames_hz = site.download(film["arrays"]["frames_hz"])
    assert frames_hz.shape == (4, 2, 24, 24)
    np.testing.assert_allclose(
        frames_hz[2, 1], setup.activity_map(spikes.cell[spikes.step // 1000 == 2], 100)
    )
    np.testing.assert_array_equal(site.download(film["arrays"]["light"]), light.drives)
    rates_hz = site.download(film["arrays"]["rates_hz"])
    np.testing.assert_allclose(rates_hz[0], frames_hz.mean(0), rtol=1e-5)

    shown = site.get(f"experiments/{film['id']}/film/?start=4&count=2")
    assert (shown["edges_ms"][:3], shown["ready"], shown["trials"]) == ([0, 50, 100], 8, 2)
    assert shown["difference_hz"] is None
    np.testing.assert_allclose(shown["light"], [FILM[2]] * 2, atol=0.01)
    np.testing.assert_allclose(np.mean(shown["rates_hz"], 0), frames_hz[2].mean(0), atol=0.1)
    trials = [m for m in site.messages(film["id"]) if m["type"] == "trial"]
    assert [(m["scores"], "rates_hz" in m) for m in trials] == [(None, True)] * 2


def test_a_film_is_shown_found_compared_and_exported_like_any_experiment(site, film, tmp_path):
    path = f"experiments/{film['id']}/"
    for part in ("maps", "spikes", "lineage", "trials", "scores", "comparison", "thumbnail"):
        assert site.api.get(f"{path}{part}/").status_code == 200, part
    assert "4 frames of 100 ms" in site.api.get(f"{path}figure/svg/").text
    assert site.get(f"{path}spikes/")["frames"][-1]["stop_ms"] == 400
    assert film["id"] in [
        row["id"] for row in site.get("experiments/?decoder=own-light")["results"]
    ]
    assert "own-light" in site.api.get("experiments/table/").text
    for refused in (site.api.post(f"{path}confirm/"), site.api.get(f"{path}mozaik-images/")):
        assert (refused.status_code, "Mozaik" in refused.text) == (400, True)

    (file := tmp_path / "film.nwb").write_bytes(site.api.get(f"{path}nwb/").content)
    assert not list(inspect_nwbfile(file, importance_threshold=Importance.CRITICAL))
    with pynwb.NWBHDF5IO(file) as reader:
        stimulus = reader.read().stimulus
        np.testing.assert_array_equal(stimulus["led_drives"]["drives"][:], FILM)
        assert stimulus["led_frame"].data[:].tolist() == [0, 1, 2, 3, -1] * 2
        assert stimulus["led_frame"].timestamps[5:7].tolist() == [0.7, 0.8]


def test_a_film_survives_a_rerun_and_a_bundle_and_goes_with_its_last_experiment(site):
    before = set(site.home.glob("patterns/*"))
    first = played(site, npy(FILM), frame_ms=40, pulse_hz=50, pulse_ms=10, target=1)
    assert (first["scores"]["trials"], first["scores"]["controls"]) == (2, {})
    bundle = site.api.get(f"experiments/{first['id']}/bundle/").content
    again = created(site.api.post(f"experiments/{first['id']}/rerun/", json={"seed": 0}))
    shown = site.get(f"experiments/{first['id']}/film/")
    np.testing.assert_allclose(
        np.subtract(shown["rates_hz"], shown["difference_hz"]).mean(0),
        site.download("targets/1/array/"),
        atol=0.11,
    )
    remove(site, first)
    copy = created(site.api.post("experiments/import/", files={"file": bundle}))
    for state in (copy, site.outcome(again["id"])):
        assert (state["light"], state["scores"]) == (first["light"], first["scores"])
        assert site.get(f"experiments/{state['id']}/film/") == shown
        remove(site, state)
    assert set(site.home.glob("patterns/*")) == before


def test_a_bundle_without_a_target_cannot_claim_scores_or_a_decoder(site, film):
    bundle = site.api.get(f"experiments/{film['id']}/bundle/").content
    remove(site, created(site.api.post("experiments/import/", files={"file": bundle})))
    with zipfile.ZipFile(io.BytesIO(bundle)) as whole:
        manifest = json.loads(whole.read("experiment.json"))
    for change in (
        {"decoder_kind": "instant"},
        {"own_light": manifest["own_light"] | {"has_target": True}},
    ):
        with zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
            archive.writestr("experiment.json", json.dumps(manifest | change))
        answer = site.api.post("experiments/import/", files={"file": changed.getvalue()})
        assert "do not fit together" in answer.text


def test_an_own_flash_scores_as_the_decoders_same_pattern_does(site):
    decoded = site.outcome(site.submit([1], decoder="proportional", trials=2))
    own = played(site, npy(site.download(decoded["arrays"]["patterns"])[0]), target=1)
    assert own["light"]["flash"]
    assert own["scores"] == decoded["scores"]
    films = [site.get(f"experiments/{each['id']}/film/") for each in (own, decoded)]
    assert films[0] == films[1]
    assert np.flatnonzero(films[0]["mean_drive"]).tolist() == [5, 6, 7, 8, 9]


@pytest.mark.slow
def test_a_long_film_streams_as_it_runs_and_a_spike_at_59_s_is_stored_at_59_s(site, tmp_path):
    settings = {"sheet_um": 500, "density_per_mm2": 100, "led_count": 16, "map_bins": 16}
    created(site.api.post("setups/", json={"name": "sparse", "settings": settings}))
    wait_for(lambda: site.get("setups/sparse/")["fingerprint"], 120)
    site.api.post("setups/sparse/cancel/")
    drives = np.zeros((60, 16, 16), np.float32)
    drives[59] = 1
    state = created(play(site, npy(drives), setup="sparse", frame_ms=1000, trials=1))
    path = f"experiments/{state['id']}/"
    wait_for(
        lambda: (live := site.home / path / "live-frames").exists() and live.stat().st_size,
        120,
        0.001,
    )
    with site.frozen_worker("slow-engines"):
        shown = site.get(f"{path}film/?count=1")
    assert (shown["trials"], len(shown["rates_hz"]), len(shown["edges_ms"])) == (0, 1, 601)
    assert site.outcome(state["id"])["status"] == "done"
    whole = site.get(f"{path}film/?count=1")
    assert whole["mean_rate_hz"][: shown["ready"]] == shown["mean_rate_hz"]
    assert shown["ready"] < whole["ready"] == 600
    rate_hz = site.download(f"{path}arrays/frames_hz/").mean((1, 2, 3))
    assert rate_hz.argmax() == 59
    assert rate_hz[59] > 2 * rate_hz[:59].mean()
    (file := tmp_path / "long.nwb").write_bytes(site.api.get(f"{path}nwb/").content)
    with pynwb.NWBHDF5IO(file) as reader:
        assert 60.14 < reader.read().units.spike_times.data[:].max() <= 60.15
    assert not list(site.home.glob("experiments/*/live-frames"))
    remove(site, state)
    site.api.delete("setups/sparse/").raise_for_status()


def test_files_as_people_save_them_give_the_same_light(site):
    pixels = np.rint(255 * FILM).astype(np.uint8)
    tifffile.imwrite(stack := io.BytesIO(), pixels, photometric="minisblack")
    Image.fromarray(pixels[0]).save(picture := io.BytesIO(), "png")
    table = "My pattern\n\n" + "\n".join(";".join(f"{v:g}" for v in row) for row in FILM[0])
    for name, content, expected, fields in (
        ("a.tif", stack.getvalue(), FILM, {"frame_ms": 5}),
        ("a.npy", npy(FILM[:, None]), FILM, {"frame_ms": 5}),
        ("a.png", picture.getvalue(), FILM[:1], {}),
        ("a.csv", table.encode(), FILM[:1], {}),
        ("", None, np.full((1, 24, 24), 0.25), {"drive": 0.25, "duration_ms": 20}),
    ):
        state = created(play(site, content, name, trials=1, **fields))
        drives = site.download(state["arrays"]["light"])
        np.testing.assert_allclose(drives[:, 0], expected, atol=0.003, err_msg=name)


@pytest.mark.parametrize(
    ("content", "fields", "said"),
    [
        (npy(FILM), {}, "length of one frame"),
        (npy(255 * FILM), {"frame_ms": 10}, "must lie in [0, 1]"),
        (npy(np.ones((30, 30))), {}, "24 x 24"),
        (npy(FILM), {"frame_ms": 20_000}, "60 s at most"),
        (npy(FILM), {"frame_ms": 15_000, "trials": 11}, "10 trials or fewer"),
        (npy(FILM), {"frame_ms": 10, "target": 10**6}, "no target"),
        (None, {}, "Send a file"),
        (None, {"pulse_hz": 10, "duration_ms": 100}, "both its rate"),
    ],
    ids=range(8),
)
def test_light_that_cannot_be_played_is_refused_and_leaves_nothing(site, content, fields, said):
    before = set(site.home.glob("patterns/*"))
    answer = play(site, content, **fields)
    assert (answer.status_code, said in answer.text) == (400, True), answer.text
    assert set(site.home.glob("patterns/*")) == before


def test_a_private_light_is_its_owners_alone(site):
    state = played(site, drive=0.125, private=True, trials=1)
    other = site.client_for("light-stranger")
    for part in ("", "film/", "arrays/light/", "arrays/frames_hz/", "nwb/"):
        assert other.get(f"experiments/{state['id']}/{part}").status_code == 404
    (pk,) = (
        pk
        for pk in range(1, len(list(site.home.glob("patterns/*"))) + 20)
        if site.api.get(f"patterns/{pk}/").json().get("light", {}).get("peak_drive") == 0.125
    )
    assert other.get(f"patterns/{pk}/").status_code == 404


def test_the_client_and_the_command_play_pulse_trains(site, tmp_path):
    token = site.api.headers["Authorization"].removeprefix("Token ")
    train = {"duration_ms": 400, "pulse_hz": 10, "pulse_ms": 20, "frame_ms": 20}
    result = Client(site.url, token, "tiny").play(LETTER, trials=2, progress=False, **train)
    np.save(tmp_path / "letter.npy", LETTER)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in train.items()]
    out = tmp_path / "out.npz"
    optoscribe(
        site.home,
        "play",
        tmp_path / "letter.npy",
        *options,
        "--setup=tiny",
        "--trials=2",
        "--seed=3",
        "--out",
        out,
    )
    light = Light(LETTER, 400).pulsed(10, 20)
    expected = NativeEngine(site.open_setup()).play(light, 2, seed=3, frame_ms=20)
    np.testing.assert_array_equal(np.load(out)["rates_hz"], expected)
    assert result.frames_hz.shape == expected.shape == (20, 2, 24, 24)
    lit_hz = result.frames_hz[..., LETTER > 0].reshape(4, 5, -1).mean((0, 2))
    assert lit_hz[:2].mean() > 2 * lit_hz[3:].mean()
