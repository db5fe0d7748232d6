"""What a member starts is theirs: it is limited, takes turns, and can be stopped and removed."""

import numpy as np
import pytest
from django.contrib.auth.models import User

from backend.fitting import preparation
from backend.jobs.models import Job
from backend.setups import custom
from backend.setups.models import SetupRow
from benchmarks.homes import transaction
from tests.backend.test_gallery import QUICK
from tests.backend.test_learning import created, train, upload_decoder
from tests.backend.test_vision import perceive

JSON = {"content_type": "application/json"}


@pytest.fixture
def bo(client, db):
    client.force_login(User.objects.create(username="bo"))
    return client


def test_a_setup_has_an_owner_a_limit_and_a_way_out(bo, admin_client, monkeypatch):
    def add(name):
        return bo.post("/api/v1/setups/", {"name": name, "settings": {"sheet_um": 900}}, **JSON)

    monkeypatch.setattr(custom, "MOST_SETUPS", 1)
    path = f"/api/v1/setups/{(state := created(add('mine')))['name']}/"
    assert "LED array" in state["warnings"][0]
    assert state["owner"] == bo.get("/api/v1/queue/").json()[0]["owner"] == "bo"
    assert "1 setups" in add("more").text
    assert bo.post(f"{path}cancel/").json()["preparation"]["status"] == "cancelled"
    assert bo.post(f"{path}prepare/").json()["preparation"]["status"] == "queued"

    admin_client.post(f"{path}cancel/")
    assert bo.post(f"{path}prepare/").status_code == 403
    assert bo.post("/api/v1/leaderboards/mine/update/").status_code == 409
    assert bo.get(path).json()["preparation"]["status"] == "cancelled"

    assert bo.delete(path).status_code == 204
    assert bo.get(path).status_code == 404
    assert bo.delete(f"/api/v1/bin/setup/{state['id']}/").status_code == 204
    assert not (Job.objects.exists() or SetupRow.objects.exists())
    assert add("more").status_code == 201


def test_a_refused_decoder_queues_no_preparation(bo, prepared_home):
    with (prepared_home / "setups/1/decoders/proportional.safetensors").open("rb") as file:
        assert bo.post("/api/v1/decoders/", {"setup": "thesis", "file": file}).status_code == 409
    assert not Job.objects.exists()


def test_a_preparation_gives_up_its_turn_only_where_it_loses_nothing(db, monkeypatch):
    def step(name, **more):
        return preparation.Step(name, name, 1, bool, lambda progress: progress(0.5), **more)

    steps, calls = [step("whole"), step("chunks", resumes=True)], []
    monkeypatch.setattr(preparation, "plan", lambda *_, **__: steps)
    preparation.prepare(
        SetupRow.named("tiny"),
        lambda _, done: calls.append(("report", done)),
        checkpoint=lambda _, done: calls.append(("pause", done)),
    )
    assert calls == [("pause", 0), ("report", 0.25), ("pause", 0.5), ("pause", 0.75)]


def test_a_pathway_stops_and_goes_on_with_its_parts_and_binning_it_blocks_no_other(bo):
    def statuses():
        routes = ("recordings", "encoders", "pathways")
        return [
            r["status"] for route in routes for r in bo.get(f"/api/v1/{route}/").json()["results"]
        ]

    def make():
        return created(bo.post("/api/v1/pathways/", {"setup": "tiny"}, **JSON))

    path = f"/api/v1/pathways/{make()['id']}/"
    bo.post(f"{path}cancel/")
    assert statuses() == ["cancelled"] * 3
    bo.post(f"{path}resume/")
    assert statuses() == ["queued"] * 3
    bo.delete(path)
    second = make()
    assert second["name"] == "standard-2"
    assert statuses() == ["queued"] * 3
    for each in (f"pathways/{second['id']}", f"encoders/{second['encoder']}"):
        bo.delete(f"/api/v1/{each}/")
    assert make()["encoder"] != second["encoder"]


def test_settings_that_cannot_work_are_refused_at_once(site):
    answer = train(site, "none", "linear", ["calibration-1"], mse_weight=0, ssim_weight=0)
    assert "nothing to learn" in answer.text


def test_a_cancelled_training_gives_back_its_name_and_its_dataset(site):
    dataset = site.made("datasets", "lent", patterns=8)["id"]
    with site.frozen_worker("training"):
        training = created(train(site, "undone", "linear", ["lent"]))["id"]
        assert site.api.delete(f"trainings/{training}/").status_code == 204
    site.api.delete(f"datasets/{dataset}/")
    assert "training undone, in the bin" in site.api.delete(f"bin/dataset/{dataset}/").text
    for kind, pk in {"training": training, "dataset": dataset}.items():
        assert site.api.delete(f"bin/{kind}/{pk}/").status_code == 204
    again = created(train(site, "undone", "linear", ["calibration-2"]))["id"]
    site.api.delete(f"trainings/{again}/")


def test_a_downloaded_decoder_is_uploaded_under_its_own_file_name(site):
    file = site.api.get("decoders/3/file/").content
    names = (
        "instant-starter.safetensors",
        "instant-starter.safetensors",
        "instant (1).safetensors",
    )
    stored = [created(upload_decoder(site, name, file)) for name in names]
    assert [each["name"] for each in stored] == [
        "instant-starter-2",
        "instant-starter-3",
        "instant-1",
    ]
    for each in stored:
        site.api.delete(f"decoders/{each['id']}/")
    damaged = file[:-100] + bytes(100)
    assert "is damaged" in upload_decoder(site, "d.safetensors", damaged).text


def test_purging_an_import_or_a_batch_leaves_no_row(site):
    def rows():
        tables = ("targets_target", "experiments_pattern", "experiments_batch")
        with transaction(site.home) as database:
            counts = [database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables]
            return counts, database.execute("SELECT max(id) FROM jobs_job").fetchone()[0]

    first = site.outcome(site.submit([1], **QUICK))["id"]
    bundle, before = site.api.get(f"experiments/{first}/bundle/").content, rows()
    imported = created(site.api.post("experiments/import/", files={"file": bundle}))
    batch = created(
        site.api.post("batches/", json={"targets": [1], "decoders": ["instant"], "trials": 1})
    )
    for experiment in (imported, site.outcome(batch["experiments"][0]["id"])):
        site.api.delete(f"experiments/{experiment['id']}/")
        assert site.api.get(f"targets/{imported['targets'][0]['id']}/").status_code == 404
        assert site.api.delete(f"bin/experiment/{experiment['id']}/").status_code == 204
    assert rows() == before


def test_a_percept_is_listed_counted_downloaded_and_binned(site, pathway):
    with site.frozen_worker():
        pk = created(perceive(site.api, wait=False))["id"]
        cancelled = site.api.post(f"percepts/{pk}/cancel/").json()
    assert [cancelled[name] for name in ("trials", "evoked_trials", "seen_trials")] == [2, 0, 0]
    site.api.post(f"percepts/{pk}/resume/")
    state = site.finished(f"percepts/{pk}/")
    assert (state["evoked_trials"], state["seen_trials"]) == (2, 2)
    np.testing.assert_allclose(
        site.download(f"percepts/{pk}/arrays/")["percept"], state["percept"], atol=1e-3
    )
    assert site.get("percepts/?setup=tiny")["results"][0]["id"] == pk
    assert site.get(f"experiments/{state['experiment']}/")["targets"][0]["kind"] == "prediction"
    assert site.api.delete(f"percepts/{pk}/").status_code == 204
    assert pk not in [row["id"] for row in site.get("percepts/")["results"]]
