import os

import numpy as np
import pytest

from benchmarks.homes import SQLITE
from benchmarks.site import Site, optoscribe, start, wait_for
from tests.backend.test_learning import created


@pytest.mark.slow
@pytest.mark.postgres
def test_a_backup_of_a_working_site_restores_and_goes_on(site, tmp_path):
    def trials():
        return (site.get(f"experiments/{experiment}/")["scores"] or {"trials": 0})["trials"]

    experiment = site.submit(
        [*site.samples().values()][:1], trials=60, decoder="instant", controls=False
    )
    wait_for(trials)
    with site.frozen_worker():
        assert trials() < 60
        backing = start(site.home, "backup", backup := tmp_path / "backup")
        wait_for(lambda: list(tmp_path.glob(".draft-*/secret_key")) or backup.exists())
    assert backing.wait() == 0
    assert backup.stat().st_mode & 0o077 == 0
    whole = site.outcome(experiment)
    assert "holds a lab already" in optoscribe(site.home, "restore", backup, status=1).stderr
    optoscribe(home := tmp_path / "home", "restore", backup)
    with Site(home, "tiny") as restored:
        restored.api = restored.client(site.api.headers)
        resumed = restored.outcome(experiment)
        assert (resumed["status"], resumed["scores"]) == ("done", whole["scores"])
        np.testing.assert_array_equal(
            *(site.download(s["arrays"]["rates_hz"]) for s in (resumed, whole))
        )
        assert created(restored.api.post(f"experiments/{experiment}/rerun/", json={"trials": 1}))

    next((backup / "targets").iterdir()).write_bytes(b"")
    assert "1 file is damaged" in optoscribe(tmp_path / "other", "restore", backup, status=1).stderr


@pytest.mark.skipif(bool(os.environ.get("DATABASE_URL")), reason="It removes an SQLite file")
def test_a_home_is_not_opened_with_another_database(home):
    (home / SQLITE).unlink()
    assert "not of the same lab" in optoscribe(home, "prepare", "--setup", "tiny", status=1).stderr
