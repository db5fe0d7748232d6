"""Datasets, trainings, decoders' files and limits, through the real server and workers."""

import signal

import httpx
import numpy as np
import pytest
from safetensors.numpy import load, save

from benchmarks.site import npy, optoscribe, start, wait_for
from learning import files
from tests.backend.test_api import LETTER
from tests.decoder.conftest import toy_arrays
from tests.readers.test_tables import image


def created(answer):
    assert answer.status_code == 201, answer.text
    return answer.json()


def train(site, name, kind, datasets, **settings):
    fields = {"name": name, "kind": kind, "datasets": datasets, "settings": settings}
    return site.api.post("trainings/", json={"setup": "tiny", **fields})


def upload_decoder(site, name, content):
    return site.api.post("decoders/", data={"setup": "tiny"}, files={"file": (name, content)})


@pytest.fixture(scope="module")
def imported(site):
    arrays = dict(zip(("stimuli", "activity"), map(npy, toy_arrays(60)), strict=True))
    fields = {"setup": "tiny", "name": "elsewhere"}
    return created(site.api.post("datasets/import/", data=fields, files=arrays))


@pytest.mark.slow
@pytest.mark.postgres
def test_a_dataset_of_pictures_is_cancelled_resumed_and_trains_a_decoder(site):
    letters = [np.rot90(255 * LETTER, k).astype(np.uint8) for k in range(4)]
    fields = {"setup": "tiny", "name": "letters", "patterns": 100, "trials": 2}
    pictures = [("pictures", (f"{k}.png", image(letter))) for k, letter in enumerate(letters)]
    path = f"datasets/{created(site.api.post('datasets/', data=fields, files=pictures))['id']}/"
    assert site.api.post(f"{path}cancel/").json()["status"] == "cancelled"
    assert train(site, "early", "linear", ["letters"]).status_code == 409
    assert site.client_for("other").post(f"{path}resume/").status_code == 403
    assert site.api.post(f"{path}resume/").json()["status"] == "queued"
    assert site.finished(path)["status"] == "done"
    splits = site.get(f"{path}statistics/")["splits"]
    assert [split["pairs"] for split in splits.values()] == [100, 50, 50]
    assert np.abs(site.download(f"{path}pairs/1/")["pattern"] - LETTER).mean() < 0.05
    assert site.api.get(f"{path}pairs/200/").status_code == 404

    training = created(train(site, "mine", "optimised", ["letters"], epochs=2, seed=4))
    state = site.finished(f"trainings/{training['id']}/")
    assert state["curve"][-1]["validation_loss"] < state["curve"][0]["loss"]
    record = state["decoder"]["record"]
    assert record["datasets"] == [{"name": "letters", "pairs": 200, "origin": "pictures"}]
    assert (record["setup"], record["training"]["seed"]) == ("tiny", 4)
    assert record["partner"] == "instant-starter"
    assert site.get("setups/tiny/")["default_decoders"]["optimised"] == "optimised-starter"


def test_imported_pairs_train_a_thesis_network_whose_use_is_a_transfer(site, imported):
    training = created(train(site, "borrowed", "cnn-v2", [imported["id"]], epochs=1))
    decoder = site.finished(f"trainings/{training['id']}/")["decoder"]
    copy = created(
        upload_decoder(
            site, "copied.safetensors", site.api.get(f"decoders/{decoder['id']}/file/").content
        )
    )
    assert (copy["record"], copy["transfer"]) == (decoder["record"], True)
    first, second = (
        site.outcome(site.submit([site.samples()["Spots"]], decoder=name, trials=1, seed=1))
        for name in ("borrowed", "cnn-v2")
    )
    assert (first["transfer"], second["transfer"], second["decoder_name"]) == (True, True, "copied")
    assert first["scores"] == second["scores"]


@pytest.mark.parametrize(
    ("name", "kind", "datasets", "settings", "said"),
    [
        ("x", "instant", ["elsewhere"], {}, "imported"),
        ("x", "mlp", ["nothing"], {}, "It has: calibration-1"),
        ("x", "mlp", ["elsewhere"], {"epochs": 0.5}, "whole number"),
        ("x", "optimised", ["calibration-1"], {"mse_weight": 1}, "not mse_weight"),
        ("instant-full", "mlp", ["elsewhere"], {}, "built-in"),
        ("../x", "mlp", ["elsewhere"], {}, "letters, digits"),
    ],
)
def test_a_bad_training_is_refused(site, imported, name, kind, datasets, settings, said):
    answer = train(site, name, kind, datasets, **settings)
    assert answer.status_code == 400
    assert said in answer.text


def test_a_network_too_large_for_memory_is_refused_at_once(site):
    arrays = dict.fromkeys(("stimuli", "activity"), npy(np.ones((3, 1, 512, 512), "f2")))
    created(
        site.api.post(
            "datasets/import/", data={"setup": "tiny", "name": "vast", "units": "hz"}, files=arrays
        )
    )
    assert "GB of memory" in train(site, "x", "mlp", ["vast"]).json()["detail"]


@pytest.mark.parametrize(
    ("fields", "pictures", "said"),
    [
        ({"name": "ELSEWHERE"}, [], "already"),
        ({"patterns": 10**6, "trials": 2}, [], "The most is"),
        ({"patterns": 0}, [], "1 or more"),
        ({}, [("a.npy", npy(LETTER)), ("b.png", b"nonsense")], "b.png: This is not"),
        ({}, [("a.npy", b"x")] * 801, "800 files"),
    ],
)
def test_a_bad_dataset_is_refused_and_leaves_nothing(site, imported, fields, pictures, said):
    data = {"setup": "tiny", "name": "bad", **fields}
    answer = site.api.post("datasets/", data=data, files=[("pictures", each) for each in pictures])
    assert said in answer.json()["detail"]
    assert not [path for name in ("bad", ".incoming*") for path in site.home.rglob(name)]


def test_a_decoder_that_does_not_fit_is_refused(site, tmp_path):
    stored = site.home / "setups/1/decoders/optimised-starter.safetensors"
    header, weights = files.read(stored)

    def changed(setup=header.setup, settings=header.settings, kind="optimised", **replaced):
        files.write(tmp_path / "d", kind, setup, files.Contents(settings, weights | replaced), {})
        return (tmp_path / "d").read_bytes()

    for content, said in [
        (changed("0123456789abcdef"), "another setup"),
        (changed(files.NO_SETUP), "another setup"),
        (changed(traits=np.zeros(3, "f4")), "do not fit"),
        (changed(kind="mlp"), "do not fit"),
        (changed(traits=np.nan * weights["traits"]), "damaged"),
        (changed(settings={"steps": 10**9}), "steps"),
        (changed(settings={"steps": 40, "note": "\ud800"}), "not a complete"),
        (changed()[:-10], "not a complete"),
        (save(load(changed())), "not a complete"),
    ]:
        assert said in upload_decoder(site, "bad.safetensors", content).json()["detail"]


def test_only_a_member_may_send_a_large_body(site):
    large = {"stimuli": bytes(65 * 2**20), "activity": b"x"}
    answer = site.api.post("datasets/import/", data={"name": "large"}, files=large)
    assert "not a complete .npy" in answer.json()["detail"]
    assert (
        httpx.post(f"{site.url}/api/v1/datasets/import/", files=large, timeout=60).status_code
        == 413
    )


def test_limits_reach_the_pattern_its_prediction_and_its_controls(site):
    target = site.upload("flat.npy", npy(np.full((24, 24), 40.0))).json()["id"]
    limits = {
        "max_mean_drive": 0.1,
        "dead_leds": [[0, 0, 3, 23], [9, 2]],
        "region": [[0, 0, 23, 11]],
    }
    asked = {"target": target, "decoder": "instant"}
    free, bound = (
        created(site.api.post("patterns/", json=asked | more)) for more in ({}, {"limits": limits})
    )
    pattern = np.array(bound["pattern"])
    assert bound["light"]["mean_drive"] <= 0.1 < free["light"]["mean_drive"]
    assert pattern[:4].max() == pattern[9, 2] == pattern[:, 12:].max() == 0 < pattern[4].max()
    beyond = site.get(f"patterns/{bound['id']}/prediction/")["out_of_reach"]
    assert beyond["outside_array"]["share"] == pytest.approx((4 * 12 + 1) / (24 * 12))

    state = site.outcome(site.submit([target], decoder="instant", trials=1, limits=limits))
    assert (state["limits"], state["targets"][0]["pattern"]) == (limits, bound["id"])
    assert state["scores"]["controls"]["proportional"]["light"]["mean_drive"] <= 0.1
    evoked_hz = site.download(state["arrays"]["rates_hz"])[0, 0, :, :12]
    expected = np.square((np.log1p(evoked_hz) - np.log(41)) / np.log(801)).mean()
    assert state["scores"]["mse"]["mean"] == pytest.approx(expected, rel=1e-4)
    for bad in (
        {"dead_leds": [[24, 0]]},
        {"region": [[5, 5, 4, 9]]},
        {"max_mean_drive": 0},
        {"dead": []},
    ):
        assert site.api.post("patterns/", json=asked | {"limits": bad}).status_code == 400
        assert (
            site.api.post("experiments/", json={"targets": [target], "limits": bad}).status_code
            == 400
        )


@pytest.mark.slow
def test_commands_make_a_dataset_and_resume_an_interrupted_training(site, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "F.PNG").write_bytes(image((255 * LETTER).astype(np.uint8)))
    (tmp_path / "notes.txt").write_text("not a picture")
    tiny = ("--setup", "tiny")
    done = optoscribe(site.home, "dataset", "f", *tiny, "--pictures", tmp_path, "--trials", 40)
    assert "40 pairs" in done.stdout

    def latest():
        return next((t for t in site.get("trainings/")["results"] if t["name"] == "slow"), {})

    options = ("--kind", "linear", "--datasets", "f", "--epochs", 80)
    with start(site.home, "train", "slow", *tiny, *options) as process:
        wait_for(lambda: latest().get("curve"))
        process.send_signal(signal.SIGINT)
    assert (process.returncode, latest()["status"]) == (130, "cancelled")
    assert "is ready" in optoscribe(site.home, "train", "slow", *tiny, "--resume").stdout
    assert latest()["curve"][-1]["epoch"] == 80
