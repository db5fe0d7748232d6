"""Describing, finding, hiding, deleting and exchanging experiments, through the real server."""

import csv
import io
import json
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.site import Site, npy
from tests.backend.test_api import LETTER
from tests.backend.test_learning import created, upload_decoder
from tests.support import files

QUICK = {"decoder": "instant", "trials": 1, "controls": False}


@pytest.fixture(scope="module")
def colleague(site):
    return site.client_for("colleague")


def new_target(site, name="F", **fields):
    return created(site.upload(f"{name}.npy", npy(25 * LETTER), **fields))["id"]


def found(api, **query):
    return [row["id"] for row in api.get("experiments/", params=query).json()["results"]]


def test_search_filters_stars_and_order(site, colleague):
    target, tags = new_target(site, "Žlutá kočka"), ["run 100%"]
    dim, bright = (
        site.outcome(site.submit([target], limits={"max_mean_drive": most}, tags=tags, **QUICK))[
            "id"
        ]
        for most in (0.001, 1)
    )
    change = {"title": "Dim light", "notes": "for the poster", "tags": [*tags, "dim"]}
    assert colleague.patch(f"experiments/{dim}/", json=change).status_code == 403
    assert site.api.patch(f"experiments/{dim}/", json=change).json()["tags"] == ["dim", *tags]
    colleague.post(f"experiments/{bright}/star/")

    assert found(colleague, q="žlutá") == found(colleague, q="0%") == [bright, dim]
    assert found(colleague, q="POSTER light") == found(colleague, tag="dim") == [dim]
    assert found(colleague, starred=True) == [bright]
    assert found(site.api, starred=True) == found(site.api, tag="dim", owner="colleague") == []
    same = {"tag": tags[0], "setup": "tiny", "engine": "native", "decoder": "instant-starter"}
    assert found(site.api, **same, sort="oldest") == [dim, bright]
    for score, sign in {"mse": 1, "column_correlation": -1}.items():
        rows = site.get(f"experiments/?status=done&sort={score}")["results"]
        means = [sign * row["scores"][score]["mean"] for row in rows if not row["regional"]]
        assert means == sorted(means)


def test_a_private_experiment_shows_nowhere(site, colleague):
    target = new_target(site, "Secret", private=True)
    state = site.outcome(site.submit([target], tags=["hush"], **QUICK))
    pk, pattern = state["id"], state["targets"][0]["pattern"]
    assert state["private"]
    parts = ("", "trials/", "maps/", "lineage/", "bundle/", "thumbnail/", "arrays/all/", "scores/")
    paths = [f"experiments/{pk}/{part}" for part in parts] + [
        f"targets/{target}/",
        f"patterns/{pattern}/",
    ]

    def statuses(api):
        return {api.get(path).status_code for path in paths}

    assert (statuses(site.api), statuses(colleague)) == ({200}, {404})
    for path in ("experiments/", "experiments/table/", "targets/", "queue/"):
        assert "Secret" not in colleague.get(path).text
    assert colleague.post("experiments/", json={"targets": [target]}).status_code == 400
    with pytest.raises(InvalidStatus, match="403"):
        connect(
            site.socket_url(pk),
            additional_headers={"Authorization": colleague.headers["Authorization"]},
        )
    site.api.patch(f"experiments/{pk}/", json={"private": False})
    assert statuses(colleague) == {200}


def test_deleting_breaks_nothing_that_depends_on_it(site, colleague):
    def stored():
        return {path for path in site.home.rglob("*") if path.suffix in (".npz", ".safetensors")}

    site.outcome(site.submit([site.samples()["Spots"]], **QUICK))
    before, original = stored(), site.home / "setups/1/decoders/instant-starter.safetensors"
    decoder = created(upload_decoder(site, "doomed.safetensors", original.read_bytes()))["id"]
    target = new_target(site)
    first = site.outcome(site.submit([target], **QUICK | {"decoder": "doomed"}))
    assert colleague.delete(f"targets/{target}/").status_code == 403
    assert site.api.delete("decoders/1/").status_code == 403
    for kind, pk in {"target": target, "decoder": decoder}.items():
        assert site.api.delete(f"{kind}s/{pk}/").status_code == 204
        assert pk not in [row["id"] for row in site.get(f"{kind}s/")["results"]]
        assert f"experiment {first['id']} (F)" in site.api.delete(f"bin/{kind}/{pk}/").text
    assert site.get(f"experiments/{first['id']}/lineage/")["decoder"]["in_bin"]

    rerun = site.api.post(f"experiments/{first['id']}/rerun/", json={"seed": first["seed"]})
    again = site.outcome(created(rerun)["id"])
    assert (again["scores"], again["repeats"]) == (first["scores"], first["id"])
    path = f"experiments/{first['id']}/"
    site.api.delete(path)
    assert site.api.get(path).status_code == 404
    assert colleague.post(f"bin/experiment/{first['id']}/restore/").status_code == 404
    site.api.post(f"bin/experiment/{first['id']}/restore/")
    assert site.get(path) == first

    for each in (first, again):
        site.api.delete(f"experiments/{each['id']}/")
    for item in site.get("bin/")["results"][:4]:
        assert site.api.delete(f"bin/{item['type']}/{item['id']}/").status_code == 204
    assert stored() == before


def test_a_masked_target_is_lit_and_scored_only_where_it_was_measured(site):
    window = np.where(np.arange(24) < 12, np.full((24, 24), 40.0), np.nan)
    target = created(site.upload("a.npy", npy(window), missing="mask"))["id"]
    state = site.outcome(site.submit([target, site.samples()["Spots"]], **QUICK))
    arrays = site.download(state["arrays"]["all"])
    np.testing.assert_array_equal(arrays["targets_hz"][0], window)
    assert arrays["patterns"][0, :, 12:].max() == 0 < arrays["patterns"][1, :, 12:].max()
    expected = np.square((np.log1p(arrays["rates_hz"][0, 0, :, :12]) - np.log(41)) / np.log(801))
    trial = site.get(f"experiments/{state['id']}/trials/")[0]
    assert trial["scores"]["mse"] == pytest.approx(expected.mean(), rel=1e-4)
    assert state["scores"]["error_removed"] is None


def test_our_own_nwb_comes_back_as_the_mean_of_its_trials(site):
    state = site.outcome(site.submit([site.samples()["Spots"]], **QUICK | {"trials": 3}))
    target = created(site.upload("a.nwb", site.api.get(f"experiments/{state['id']}/nwb/").content))
    mean_hz = site.download(state["arrays"]["rates_hz"])[0].mean(0)
    np.testing.assert_allclose(site.download(f"targets/{target['id']}/array/"), mean_hz, rtol=1e-5)


def test_exports_keep_users_text_as_text(site):
    name = "=1+$x_$ <b>"
    pk = site.outcome(site.submit([new_target(site, name)], tags=["export"], **QUICK))["id"]
    scores = site.get(f"experiments/{pk}/")["scores"]
    for path, column in {f"{pk}/scores/": "target", "table/?tag=export": "title"}.items():
        row, *_ = csv.DictReader(
            io.StringIO(site.api.get(f"experiments/{path}").content.decode("utf-8-sig"))
        )
        assert (row[column], float(row["mse"])) == (
            f"'{name}",
            pytest.approx(scores["mse"]["mean"]),
        )
    svg, png = (site.api.get(f"experiments/{pk}/figure/{kind}/").content for kind in ("svg", "png"))
    assert name in "".join(ElementTree.fromstring(svg).itertext())
    assert Image.open(io.BytesIO(png)).width == 2400


@pytest.fixture(scope="module")
def exported(site):
    targets = [site.samples()[name] for name in ("Evoked by leaves", "Spots")]
    state = site.outcome(site.submit(targets, trials=2, notes="Sent on", tags=["shared"]))
    return state, site.api.get(f"experiments/{state['id']}/bundle/").content


@pytest.mark.slow
def test_another_installation_imports_a_bundle_and_reproduces_it(site, exported, home):
    state, bundle = exported
    with Site(home, "tiny") as other:
        copy = created(other.api.post("experiments/import/", files={"file": bundle}))
        for name in ("title", "notes", "tags", "scores", "decoder_name", "seed", "status"):
            assert copy[name] == state[name]
        assert other.get(f"experiments/{copy['id']}/lineage/")["origin"]["owner"] == "script"
        assert other.get(f"experiments/{copy['id']}/spikes/") == site.get(
            f"experiments/{state['id']}/spikes/"
        )
        rerun = other.api.post(f"experiments/{copy['id']}/rerun/", json={"seed": state["seed"]})
        again = other.outcome(created(rerun)["id"])
        assert (copy["imported"], again["imported"], again["scores"]) == (
            True,
            False,
            state["scores"],
        )
        np.testing.assert_equal(
            dict(other.download(copy["arrays"]["all"])), dict(site.download(state["arrays"]["all"]))
        )

        def elsewhere(manifest):
            manifest["setup"]["settings"]["seed"] = 9
            manifest["setup"]["fingerprint"] = "0123456789abcdef"

        for _ in range(2):
            answer = other.api.post(
                "experiments/import/", files={"file": changed(bundle, elsewhere)}
            )
            assert created(answer)["setup"] == "tiny-01234567"


def changed(bundle, change=lambda manifest: None, **members):
    with ZipFile(io.BytesIO(bundle)) as source, ZipFile(buffer := io.BytesIO(), "w") as copy:
        contents = {name: source.read(name) for name in source.namelist()} | members
        change(manifest := json.loads(contents["experiment.json"]))
        for name, content in {**contents, "experiment.json": json.dumps(manifest)}.items():
            copy.writestr(name, content)
    return buffer.getvalue()


def test_a_bad_bundle_is_refused_and_leaves_nothing(site, exported):
    def stored():
        return site.get("experiments/")["count"], set(site.home.rglob("*.npz"))

    bundle, before = exported[1], stored()
    wild = files.npz(rates_hz=np.ones((1, 24, 24)), spike_cell=[10**6], spike_step=[0])
    for content, said in [
        (bundle[:-30], "not a complete bundle"),
        (changed(bundle, lambda m: m.update(format_version=99)), "newer Optoscribe"),
        (changed(bundle, lambda m: m["scores"].pop("mse")), "not a complete bundle"),
        (changed(bundle, lambda m: m["entries"][1]["recordings"].pop(0)), "each trial"),
        (
            changed(bundle, lambda m: m["setup"].update(mozaik_model="m", fingerprint="0" * 16)),
            "Import that",
        ),
        (changed(bundle, **{"1/decoded-1.npz": wild}), "spike_cell is out of range"),
        (
            changed(bundle, **{"1/pattern-0.npz": files.npz(pattern=np.ones((3, 3)))}),
            "does not fit",
        ),
    ]:
        assert said in site.api.post("experiments/import/", files={"file": content}).text
    assert stored() == before


def test_the_queue_shows_order_and_retries_from_what_was_stored(site, colleague):
    with site.frozen_worker():
        first, second = (
            site.submit([site.samples()["Spots"]], private=p, **QUICK) for p in (False, True)
        )
        rows = [row for row in colleague.get("queue/").json() if row["position"]]
        assert [(row["position"], row["title"], row["owner"]) for row in rows] == [
            (1, "Spots", "script"),
            (2, "A private experiment", "script"),
        ]
        assert colleague.post(f"queue/{rows[0]['id']}/cancel/").status_code == 403
        site.api.post(f"queue/{rows[0]['id']}/cancel/")
    assert [site.outcome(pk)["status"] for pk in (first, second)] == ["cancelled", "done"]
    site.api.post(f"queue/{rows[0]['id']}/retry/")
    assert site.outcome(first)["status"] == "done"
    assert rows[0]["id"] not in [row["id"] for row in site.get("queue/")]


def test_a_bad_batch_queues_nothing(site):
    before, request = site.get("experiments/")["count"], {"targets": [1], "decoders": ["instant"]}
    for change in ({"decoders": ["instant", "magic"]}, {"max_mean_drives": [0.5, 2]}):
        assert site.api.post("batches/", json=request | change).status_code == 400
    assert site.get("experiments/")["count"] == before


def test_a_token_is_made_and_revoked_through_the_api(site):
    token = created(site.api.post("tokens/", json={"name": "laptop"}))
    headers = {"Authorization": f"Token {token['token']}"}
    assert site.api.get("members/me/", headers=headers).json()["username"] == "script"
    assert token["token"] not in site.api.get("tokens/").text
    assert site.api.post("invitations/").status_code == 403
    site.api.delete(f"tokens/{token['id']}/")
    assert site.api.get("members/me/", headers=headers).status_code == 401
