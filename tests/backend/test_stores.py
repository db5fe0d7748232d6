"""What each earlier release stored."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.homes import SQLITE, environment
from benchmarks.site import Site, optoscribe
from simulation.setups import Setup
from tests.backend.test_learning import created
from tests.support import stores

pytestmark = pytest.mark.slow
RELEASES = sorted(path.name.removesuffix(".tar.xz") for path in stores.FOLDER.glob("*.tar.xz"))
REQUEST = {"setup": stores.SETUP, "targets_hz": (9 * np.tri(12)).tolist()}


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def tables(path):
    with closing(sqlite3.connect(path)) as database:
        applied = set(database.execute("SELECT app, name FROM django_migrations"))
        columns = "SELECT name FROM pragma_table_info('django_tasks_database_dbtaskresult')"
        old_queue = list(database.execute(columns))  # which the older release needs to start
        return applied, old_queue, list(database.execute("SELECT * FROM experiments_experiment"))


@pytest.mark.parametrize("release", RELEASES)
def test_what_a_release_stored_opens_whole(release, tmp_path, brief_schedule):
    expected, home = stores.unpack(release, tmp_path), tmp_path / "home"
    earlier_file = next(tmp_path.rglob("optimised-starter.safetensors")).read_bytes()
    if has_vision := not home.exists():
        optoscribe(home, "restore", tmp_path / "backup")
    with Site(home, stores.SETUP) as site:
        found = stores.contents(site, with_vision=has_vision)
        for name in expected:
            np.testing.assert_allclose(found[name], expected[name], atol=0.01, err_msg=name)
        kinds = {each["name"]: each["kind"] for each in site.get("targets/")["results"]}
        assert (kinds["Letter F"], kinds["Evoked by leaves"]) == ("mean", "trial")
        old = site.get("experiments/1/")
        again = site.outcome(created(site.api.post("experiments/1/rerun/", json={"seed": 0}))["id"])
        assert old["scores"]["scale"] == again["scores"]["scale"] == "columns"
        if len(old["targets"]) > 1:
            both = old["scores"]["error_removed_by_scale"]
            assert old["scores"]["error_removed"] == both["columns"] != both["bins"]
        sent = {"data": {"setup": stores.SETUP}, "files": {"file": ("brought", earlier_file)}}
        created(site.api.post("decoders/", **sent))
        brought, kept = (
            site.api.post("decode/", json={**REQUEST, "decoder": name}).raise_for_status().json()
            for name in ("brought", "optimised-starter")
        )
        assert brought["patterns"] == kept["patterns"]
        if (bundle := tmp_path / "bundle.zip").exists():
            copy = site.api.post("experiments/import/", files={"file": bundle.read_bytes()})
            assert created(copy)["scores"] == old["scores"]
    assert "Traceback" not in site.log
    assert (home / "setups/1/model/checksums.json").exists()
    assert [path.parent.parent.name for path in home.glob("[cs]*/**/slots.npy")] == ["cortices"]
    setup = Setup.open(home / "setups/1/model")
    assert replace(setup).fingerprint == setup.fingerprint  # the copy hashes its arrays anew


def test_a_members_decoder_makes_way_for_a_built_in_one_of_its_name(tmp_path):
    stores.unpack("0.2.0", tmp_path)
    (file,) = (home := tmp_path / "home").glob("setups/1/decoders/proportional.safetensors")
    file.rename(file.with_stem("antolik"))
    with closing(sqlite3.connect(home / SQLITE)) as database, database:
        database.execute("UPDATE setups_decoder SET name = 'antolik' WHERE kind = 'proportional'")
    np.save(tmp_path / "in.npy", REQUEST["targets_hz"])
    for name in ("antolik", "antolik-own"):
        options = ("--setup", stores.SETUP, "--decoder", name, "--out", tmp_path / f"{name}.npy")
        optoscribe(home, "decode", tmp_path / "in.npy", *options)
    assert not np.allclose(*(np.load(path) for path in tmp_path.glob("antolik*.npy")))


def test_an_older_lab_is_backed_up_untouched_and_upgraded_only_when_idle(tmp_path):
    stores.unpack("0.2.0", tmp_path)
    home, backup = tmp_path / "home", tmp_path / "backup"
    before, old_tables = dump(home / SQLITE), tables(home / SQLITE)
    (tmp_path / "manage.py").write_text("input()")  # it stands for a worker of the older site
    worker = [sys.executable, tmp_path / "manage.py", "worker"]
    with subprocess.Popen(worker, env=environment(home), stdin=subprocess.PIPE) as running:
        try:
            optoscribe(home, "backup", backup)
            assert "still using it" in optoscribe(home, "token", "script", status=1).stderr
        finally:
            running.kill()
    assert dump(home / SQLITE) == before
    assert tables(backup / "rows.sqlite3") == old_tables

    assert "before-upgrade" in optoscribe(home, "token", "script").stderr
    (way_back,) = (home / "before-upgrade").iterdir()
    assert tables(way_back / "rows.sqlite3") == old_tables != tables(home / SQLITE)
    listed = [json.loads((each / "backup.json").read_text()) for each in (way_back, backup)]
    for each in listed:
        del each["checksums"]["rows.sqlite3"]
    assert listed[0]["checksums"] == listed[1]["checksums"]
