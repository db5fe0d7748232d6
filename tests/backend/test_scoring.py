"""The leading score fits the target, and partial and regional scores stand apart."""

import io
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from benchmarks.site import npy
from tests.backend.test_api import LETTER
from tests.backend.test_gallery import QUICK, found
from tests.backend.test_learning import created


def test_a_targets_kind_is_known_from_how_it_was_made_or_else_from_how_it_looks(site):
    trial_hz = site.download(f"targets/{site.samples()['Evoked by leaves']}/array/")
    Image.fromarray((255 * LETTER).astype(np.uint8)).save(webp := io.BytesIO(), "webp")
    for name, content, fields, kind in (
        ("a.npy", npy(trial_hz), {}, "trial"),
        ("a.npy", npy(25 * LETTER), {}, "mean"),
        ("a.npy", npy(trial_hz), {"target_kind": "prediction"}, "prediction"),
        ("a.webp", webp.getvalue(), {"kind": "picture"}, "trial"),
        ("a.npy", npy(LETTER), {"kind": "seen", "trials": 2}, "mean"),
    ):
        assert created(site.upload(name, content, **fields))["kind"] == kind


def test_correcting_a_kind_changes_the_leading_score_and_the_next_pattern(site):
    evoked = [site.samples()[f"Evoked by {name}"] for name in ("leaves", "clouds")]
    maps_hz = [site.download(f"targets/{pk}/array/") for pk in evoked]
    targets = [created(site.upload("a.npy", npy(each)))["id"] for each in maps_hz]
    state = site.outcome(site.submit(targets, **QUICK))
    assert state["scores"]["scale"] == "bins"

    assert site.api.patch(f"targets/{targets[0]}/", json={"kind": "mean"}).json()["kind"] == "mean"
    scores = site.get(f"experiments/{state['id']}/")["scores"]
    for before, now in (
        (state["scores"], scores),
        *zip(*(s["controls"].values() for s in (state["scores"], scores)), strict=True),
    ):
        both = now["error_removed_by_scale"]
        assert (before["error_removed"], now["error_removed"]) == (both["bins"], both["columns"])
    pattern = created(site.api.post("patterns/", json={"target": targets[0], "decoder": "instant"}))
    assert pattern["id"] != state["targets"][0]["pattern"]
    asked = {"setup": "tiny", "decoder": "instant", "targets_hz": maps_hz[0].tolist()}
    told, guessed = (
        site.api.post("decode/", json=asked | more).json()["patterns"]
        for more in ({"target_kind": "mean"}, {})
    )
    np.testing.assert_allclose(told, pattern["pattern"], atol=1e-3)
    assert np.abs(np.subtract(told, guessed)).max() > 0.1


def test_partial_and_regional_scores_are_marked_and_rank_after_whole_ones(site):
    def run(**fields):
        return site.submit(
            [site.samples()["Spots"]], **QUICK | {"tags": ["Ranked", "ranked"]} | fields
        )

    whole = site.outcome(run(limits={"max_mean_drive": 0.001}))
    corner = site.outcome(run(limits={"region": [[20, 0, 23, 3]], "dead_leds": [[0, 0, 3, 3]]}))
    assert corner["scores"]["column_rmse_hz"]["mean"] < whole["scores"]["column_rmse_hz"]["mean"]
    messages = site.messages(cut := run(trials=100))
    next(message for message in messages if message["type"] == "trial")
    cut = site.api.post(f"experiments/{cut}/cancel/").json()
    messages.close()
    assert [(e["regional"], e["partial"]) for e in (whole, corner, cut)] == [
        (False, False),
        (True, False),
        (False, True),
    ]
    assert whole["tags"] == ["Ranked"]
    for sort in ("mse", "column_rmse_hz", "column_correlation"):
        assert found(site.api, tag="RANKED", sort=sort) == [whole["id"], corner["id"], cut["id"]]

    figure = site.api.get(f"experiments/{corner['id']}/figure/svg/").text
    assert "only the outlined region" in "".join(ElementTree.fromstring(figure).itertext())
    assert "#0aa34f" in figure and "#ff4d5e" in figure
