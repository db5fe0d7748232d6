"""The API and its sockets, through the real server and workers."""

import io
from contextlib import closing
from http.client import HTTPConnection
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

from benchmarks.site import npy, wait_for
from decoder.scale import log_mse
from simulation.maps import Grid
from simulation.samples import letter_f
from tests.conftest import require
from tests.readers.test_tables import image, table

LETTER = letter_f(Grid(24, 30))
#: On `tiny` the F's strokes are finer than the column scale at which `optimised` matches a drawing.
BROAD_L = np.pad(np.kron([[1, 0], [1, 0], [1, 1]], np.ones((7, 7))), ((0, 3), (1, 9)))


def likeness(picture, letter=LETTER):
    """Correlation with the letter, and the best with any other flip or turn of it."""
    turns = [np.rot90(each, k) for each in (letter, letter.T) for k in range(4)]
    true, *others = (np.corrcoef(turn.ravel(), np.ravel(picture))[0, 1] for turn in turns)
    return true, max(others)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("f.npy", lambda letter: npy(25 * letter)),
        ("f.csv", lambda letter: table(25 * letter).encode()),
        ("f.png", lambda letter: image(np.kron(255 * letter, np.ones((5, 5))).astype(np.uint8))),
    ],
    ids=["npy", "csv", "png"],
)
@pytest.mark.parametrize(("decoder", "letter"), [("proportional", LETTER), ("optimised", BROAD_L)])
def test_a_letter_keeps_its_place_from_upload_to_download(site, name, write, decoder, letter):
    target = site.upload(name, write(letter)).json()["id"]
    state = site.outcome(
        site.submit([target], decoder=decoder, engine="native", trials=12, seed=1, controls=False)
    )
    arrays = site.download(state["arrays"]["all"])
    assert arrays["rates_hz"].shape == (1, 12, 24, 24)
    assert arrays["targets_hz"].max() == pytest.approx(25)
    thumbnail = Image.open(io.BytesIO(site.api.get(f"targets/{target}/thumbnail/").content))
    pictures = [
        arrays["targets_hz"],
        arrays["patterns"],
        arrays["rates_hz"].mean(1),
        np.asarray(thumbnail.convert("L"))[::2, ::2],
    ]
    for true, other in (likeness(picture, letter) for picture in pictures):
        assert true > max(0.35, 1.3 * other)
    assert state["scores"]["mse"]["mean"] == pytest.approx(
        log_mse(arrays["targets_hz"], arrays["rates_hz"]).mean(), rel=1e-5
    )


def test_a_socket_gets_the_state_then_every_trial_and_control_once(site):
    target = site.samples()["Evoked by leaves"]
    experiment = site.submit([target], trials=4)
    live, late = list(site.messages(experiment)), list(site.messages(experiment))
    state = site.get(f"experiments/{experiment}/")
    assert live[0]["type"] == late[0]["type"] == "state"
    final = [message for message in live if message["type"] == "state"][-1]
    assert (final["status"], final["scores"]) == ("done", state["scores"])
    assert final.keys() == {"type", *state}
    recordings = [message for message in live if message["type"] != "state"]
    assert recordings == late[1:]
    assert [m["trial"] for m in recordings if m["type"] == "trial"] == [0, 1, 2, 3]
    controls = {"darkness", "uniform", "unrelated", "proportional", "replay"}
    assert sorted(m["condition"] for m in recordings[4:]) == sorted(controls)
    assert state["scores"]["controls"].keys() == controls
    rates_hz, target_hz = (
        site.download(state["arrays"]["rates_hz"])[0],
        site.download(f"targets/{target}/array/"),
    )
    np.testing.assert_allclose([m["rates_hz"] for m in recordings[:4]], rates_hz, atol=1e-3)
    np.testing.assert_allclose(recordings[0]["difference_hz"], rates_hz[0] - target_hz, atol=1e-3)


def test_a_set_scores_the_error_removed_and_a_socket_can_follow_one_target(site):
    targets = [pk for name, pk in site.samples().items() if name.startswith("Evoked")]
    experiment = site.submit(targets, trials=3, seed=0)
    scores = site.outcome(experiment)["scores"]
    low, high = scores["error_removed"]["ci95"]
    assert low < scores["error_removed"]["mean"] < high
    assert (
        scores["error_removed"]["mean"] > scores["controls"]["replay"]["error_removed"]["mean"] > 0
    )
    assert scores["controls"]["darkness"]["error_removed"]["mean"] < 1e-6
    assert {m["target"] for m in site.messages(experiment, "?target_index=2") if "target" in m} == {
        targets[2]
    }
    assert len(site.get(f"experiments/{experiment}/trials/")) == 4 * (3 + 5)


def test_a_photograph_evokes_a_target_whose_replay_is_a_fresh_trial(site, shared_data):
    photograph = min((shared_data / "photos" / "images").iterdir())
    target = site.upload(photograph.name, photograph.read_bytes(), kind="picture", seed=0).json()
    assert target["has_pattern"]
    scores = site.outcome(site.submit([target["id"]], trials=10, seed=0))["scores"]
    assert 0 < scores["mse"]["mean"] < scores["controls"]["replay"]["mse"]["mean"]


def test_what_is_verified_is_what_was_previewed_and_a_seed_repeats_it(site):
    target = site.samples()["Spots"]
    preview = site.api.post("patterns/", json={"target": target, "decoder": "optimised"}).json()
    first, again, other = (
        site.download(site.outcome(site.submit([target], trials=2, seed=seed))["arrays"]["all"])
        for seed in (4, 4, 5)
    )
    np.testing.assert_array_equal(
        first["patterns"][0], site.download(f"patterns/{preview['id']}/array/")
    )
    np.testing.assert_array_equal(first["rates_hz"], again["rates_hz"])
    assert not np.array_equal(first["rates_hz"], other["rates_hz"])
    asked = {"targets": [target], "trials": 1, "controls": False}
    assert len({site.api.post("experiments/", json=asked).json()["seed"] for _ in "12"}) == 2


def test_spikes_add_up_to_the_map_and_download_as_nwb(site):
    experiment = site.submit([site.samples()["Spots"]], trials=2)
    rates_hz = site.download(site.outcome(experiment)["arrays"]["rates_hz"])
    spikes = site.get(f"experiments/{experiment}/spikes/?trial=1")
    np.testing.assert_allclose(
        np.mean([f["rates_hz"] for f in spikes["frames"]], 0), rates_hz[0, 1], atol=1e-3
    )
    assert site.api.get(f"experiments/{experiment}/nwb/").content.startswith(b"\x89HDF")
    assert site.api.get(f"experiments/{experiment}/spikes/?trial=2").status_code == 404


def test_only_the_owner_cancels_and_finished_trials_stay(site):
    experiment = site.submit(list(site.samples().values()), trials=100, decoder="proportional")
    stranger = site.client_for("colleague")
    assert stranger.post(f"experiments/{experiment}/cancel/").status_code == 403
    wait_for(lambda: site.get(f"experiments/{experiment}/")["scores"])
    state = site.api.post(f"experiments/{experiment}/cancel/").json()
    assert state["status"] == "cancelled"
    assert site.outcome(site.submit([site.samples()["Spots"]], trials=1))["status"] == "done"
    finished = ~np.isnan(site.download(state["arrays"]["rates_hz"])).any((2, 3))
    assert 0 < finished.sum() == site.get(f"experiments/{experiment}/")["scores"]["trials"] < 1000


@pytest.mark.slow
def test_nest_verifies_without_holding_up_the_native_engine(site):
    require(find_spec("nest"), "NEST")
    target = site.samples()["Letter F"]
    slow = site.submit([target], engine="nest", trials=2, seed=1)
    assert site.outcome(site.submit([target], trials=1))["status"] == "done"
    assert site.get(f"experiments/{slow}/")["status"] in ("queued", "running")
    state = site.outcome(slow)
    assert (state["status"], state["scores"]["engine"]) == ("done", "nest")
    assert {control["engine"] for control in state["scores"]["controls"].values()} == {"native"}
    true, other = likeness(site.download(state["arrays"]["rates_hz"]).mean(1))
    assert true > other


@pytest.mark.parametrize(
    ("name", "content", "fields", "said"),
    [
        ("a.npy", b"", {}, "empty"),
        ("a.png", b"not an image", {}, "PNG"),
        ("a.npy", npy(np.arange(9.0)), {}, "shaped"),
        ("a.npy", npy(np.where(LETTER, np.nan, 1)), {}, "NaN"),
        ("a.npy", npy(LETTER - 0.5), {"peak_rate_hz": 20}, "negative"),
        ("a.npy", npy(LETTER * 65535), {}, "peak rate"),
        ("a.npy", npy([LETTER, LETTER]), {}, "holds 2 maps"),
        ("a.npy", npy([LETTER, LETTER]), {"index": 2}, "from 0 to 1"),
        ("a.npy", npy(LETTER), {"setup": "huge"}, "no setup named"),
        ("a.npy", npy(LETTER), {"peak_rate_hz": "nan"}, "peak_rate_hz"),
        ("a.npy", npy(LETTER * 255), {"kind": "picture"}, "[0, 1]"),
        ("a.png", image(np.zeros((9, 9), np.uint8)), {}, "zero everywhere"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_is_explained_and_stores_nothing(site, name, content, fields, said):
    def stored():
        return site.get("targets/")["count"], set((site.home / "targets").iterdir())

    before, answer = stored(), site.upload(name, content, **fields)
    assert answer.status_code == 400
    assert said in answer.text
    assert stored() == before


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(site):
    with closing(HTTPConnection(site.url.removeprefix("http://"), timeout=60)) as connection:
        headers = {"Authorization": site.api.headers["Authorization"], "Content-Length": 2**30 + 1}
        connection.request("POST", "/api/v1/targets/", headers=headers)
        assert connection.getresponse().status == 413


def test_an_upload_says_what_was_done_to_it(site):
    target = site.upload(
        "a.npy", npy([0 * np.ones((6, 12)), np.ones((6, 12))]), index=1, peak_rate_hz=30
    ).json()
    assert all(word in " ".join(target["notes"]) for word in ("30 Hz", "6 x 12", "not square"))
    assert (
        site.download(f"targets/{target['id']}/array/")[:, 0].tolist()
        == [0] * 6 + [30] * 12 + [0] * 6
    )


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"targets": []}, "empty"),
        ({"targets": [99999]}, "no target with the id 99999"),
        ({"targets": [1, 1]}, "twice"),
        ({"decoder": "magic"}, "optimised"),
        ({"engine": "magic"}, "native"),
        ({"trials": 0}, "trials"),
        ({"trials": 101}, "100"),
        ({"targets": list(range(1, 30)), "trials": 100}, "2000"),
    ],
)
def test_a_bad_experiment_is_explained_and_stores_nothing(site, change, said):
    before = site.get("experiments/")["count"]
    answer = site.api.post("experiments/", json={"targets": [1], **change})
    assert answer.status_code == 400
    assert said in answer.text
    assert site.get("experiments/")["count"] == before
