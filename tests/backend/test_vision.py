"""Recordings, encoders and percepts, through the API and the commands."""

import numpy as np
import pytest
from optoscribe_client import Client

from benchmarks.site import npy, optoscribe
from tests.backend.test_learning import created
from tests.support.cells import primate_bars

EDGE = np.repeat([[0.1] * 10 + [0.9] * 10], 20, 0)


def perceive(api, picture=EDGE, **fields):
    files = {"file": ("Edge.npy", npy(picture))}
    return api.post("percepts/", files=files, data={"setup": "tiny", "trials": 2, **fields})


def test_one_call_takes_a_picture_through_the_chain(site, pathway, tmp_path):
    token = site.api.headers["Authorization"].removeprefix("Token ")
    chain = Client(site.url, token, "tiny").perceive(EDGE, trials=2, seed=3)
    assert chain["picture"].shape == chain["percept"].shape == chain["natural_percept"].shape
    assert chain["picture"][:, 0].max() < 0.2 < 0.8 < chain["picture"][:, -1].min()
    arrays = site.download(site.get(f"experiments/{chain['experiment']}/")["arrays"]["all"])
    np.testing.assert_allclose(arrays["rates_hz"][0].mean(0), chain["evoked_hz"], atol=1e-3)
    np.testing.assert_allclose(arrays["patterns"][0], chain["pattern"], atol=1e-3)
    assert np.corrcoef(chain["predicted_hz"].ravel(), chain["seen_hz"].ravel())[0, 1] > 0.4

    for command, given, made in (
        ("encode", EDGE, "predicted_hz"),
        ("perceive", chain["seen_hz"], "natural_percept"),
    ):
        np.save(tmp_path / "in.npy", given)
        options = ("--setup", "tiny", "--out", tmp_path / "out.npy")
        optoscribe(site.home, command, tmp_path / "in.npy", *options)
        np.testing.assert_allclose(np.load(tmp_path / "out.npy"), chain[made], rtol=0.1, atol=0.01)
    target = created(site.upload("edge.npy", npy(EDGE), kind="predicted"))["id"]
    np.testing.assert_allclose(site.get(f"targets/{target}/")["rates_hz"], chain["predicted_hz"])


def test_a_percept_is_as_private_as_its_experiment_and_goes_with_it(site, pathway):
    state, other = created(perceive(site.api, private=True)), site.client_for("cy")
    assert state["status"] == "done"
    assert other.get(path := f"percepts/{state['id']}/").status_code == 404
    site.api.delete(f"experiments/{state['experiment']}/")
    assert site.api.get(path).status_code == 404
    assert site.api.delete(f"bin/experiment/{state['experiment']}/").status_code == 204
    assert not (site.home / "experiments" / str(state["experiment"])).exists()


@pytest.mark.parametrize(
    ("fields", "status", "said"),
    [
        ({"setup": "small"}, 409, "no pathway"),
        ({"pathway": "other"}, 400, "no pathway named"),
        ({"decoder": "other"}, 400, "no decoder"),
        ({"picture": 255 * EDGE}, 400, "must lie in"),
    ],
)
def test_a_bad_request_for_a_percept_is_explained(site, pathway, fields, status, said):
    answer = perceive(site.api, **fields)
    assert (answer.status_code, said in answer.text) == (status, True), answer.text


def test_an_encoder_can_be_explored(site, pathway):
    path = f"encoders/{pathway['encoder']}/"
    assert set(site.get(path)["gains"]) == {"encoder", "gqm", "ln"}
    anatomy, cell = site.get(f"{path}anatomy/"), site.get(f"{path}cells/5/")
    assert {unit["polarity"] for unit in anatomy["lgn"]} == {"ON", "OFF"}
    assert (len(anatomy["cells"]), np.shape(cell["field"])) == (36, (8, 20, 20))
    arrays, matrix = site.download(f"{path}arrays/"), site.get(f"{path}similarity/")
    np.testing.assert_allclose(arrays["barcodes"][5], cell["barcode"], atol=1e-4)
    row = matrix["cosine"][matrix["cells"].index(5)]
    assert sorted(row)[-2] == pytest.approx(cell["neighbours"][0]["cosine"], abs=0.01)
    assert site.api.get(f"{path}cells/36/").status_code == 404


@pytest.mark.slow
def test_an_uploaded_recording_trains_an_encoder_but_no_pathway(site, pathway, tmp_path):
    for name, array in zip(("frames", "counts"), primate_bars(10, cells=4), strict=False):
        np.save(tmp_path / f"{name}.npy", array)
    files = (tmp_path / "frames.npy", tmp_path / "counts.npy")
    optoscribe(site.home, "importrecording", "bars", *files, "--primate", "--setup", "tiny")
    options = ("--recordings", "bars", "--epochs", 1, "--no-baselines", "--setup", "tiny")
    assert "nats per spike" in optoscribe(site.home, "trainencoder", "bars", *options).stdout
    anatomy = site.get(f"encoders/{site.get('encoders/')['results'][0]['id']}/anatomy/")
    assert {unit["pathway"] for unit in anatomy["lgn"]} <= {"M", "P"}
    assert anatomy["cells"][0]["orientation_deg"] is None

    def refusal(route, **fields):
        return site.api.post(route, json={"setup": "tiny", "name": "new", **fields}).json()[
            "detail"
        ]

    assert "was uploaded" in refusal("pathways/", encoder="bars")
    assert "cannot share a core" in refusal("encoders/", recordings=["bars", "standard"])
    assert "is taken" in refusal("recordings/", name="Bars")
    assert "simulated minutes" in refusal("recordings/", minutes=1e9)


def test_a_recording_leaves_the_bin_only_after_its_encoder(site):
    fields = {"setup": "tiny", "name": "brief"}
    with site.frozen_worker("training"):
        recording = created(site.api.post("recordings/", json=fields))["id"]
        encoder = created(site.api.post("encoders/", json={**fields, "recordings": ["brief"]}))[
            "id"
        ]
        assert site.api.delete(f"recordings/{recording}/").status_code == 204
    assert "Resume that first" in site.finished(f"encoders/{encoder}/")["error"]
    assert "depend on it: encoder brief" in site.api.delete(f"bin/recording/{recording}/").text
    site.api.delete(f"encoders/{encoder}/")
    for path in (f"encoder/{encoder}", f"recording/{recording}"):
        assert site.api.delete(f"bin/{path}/").status_code == 204
