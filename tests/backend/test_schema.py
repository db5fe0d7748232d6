"""The API against its own description."""

import json
import os
import subprocess
import sys

import pytest
from django.core.management import call_command

from benchmarks.homes import transaction
from benchmarks.site import Site, npy
from tests.backend.test_api import LETTER
from tests.backend.test_learning import created, train

#: `SCHEMATHESIS_EXAMPLES=30 pytest tests/backend/test_schema.py` searches for longer.
EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES")
CHECKS = (
    *("not_a_server_error", "status_code_conformance", "content_type_conformance"),
    *("response_headers_conformance", "response_schema_conformance"),
)


def test_every_route_is_described(db, tmp_path):
    from drf_spectacular.management.commands.spectacular import Command

    file = tmp_path / "schema.json"
    call_command(Command(), format="openapi-json", file=file, validate=True, fail_on_warn=True)
    assert "post" in json.loads(file.read_text())["paths"]["/api/v1/decode/"]


@pytest.fixture
def stocked(home):
    """A site with one of everything, whose workers start none of what they are then asked."""
    with Site(home, "tiny") as site:
        training = created(train(site, "t", "linear", ["calibration-2"], epochs=1))["id"]
        target = created(site.upload("f.npy", npy(25 * LETTER)))["id"]
        site.outcome(site.submit([target, 8], trials=2, decoder="instant", tags=["a"]))
        created(
            site.api.post("batches/", json={"targets": [1], "decoders": ["instant"], "trials": 1})
        )
        site.api.post("experiments/1/rerun/", json={"trials": 1})
        site.finished(f"trainings/{training}/")
        with transaction(home) as database:
            database.execute("UPDATE auth_user SET is_superuser = true")
        with site.frozen_worker("verification", "training", "slow-engines"):
            yield site


@pytest.mark.slow
def test_schemathesis_finds_nothing(stocked, tmp_path):
    """Once with ids and names that exist, so that real answers are checked, and once with any."""
    schema = stocked.api.get(f"{stocked.url}/api/schema/").json()
    del schema["paths"]["/api/v1/tokens/{id}/"]  # which would revoke the token in use
    (tmp_path / "schema.json").write_text(json.dumps(schema))

    def search(*options, settings=""):
        (tmp_path / "schemathesis.toml").write_text(settings)
        command = [
            *(sys.executable, "-m", "schemathesis.cli", "run", "schema.json", "--url", stocked.url),
            *("--header", f"Authorization: {stocked.api.headers['Authorization']}"),
            *("--checks", ",".join(CHECKS), "--seed", "0", "--suppress-health-check", "all"),
            *("--request-timeout", "120"),
        ]
        done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    known = '[parameters]\n"path.id" = 1\n"query.target_index" = 0\n"query.trial" = 0\n'
    known += '[[operations]]\ninclude-path-regex = "setups|leaderboards"\n'
    known += 'parameters = { name = "tiny" }\n'
    search(
        "--phases", "fuzzing", "-n", EXAMPLES or "10", "--exclude-method", "DELETE", settings=known
    )
    search(
        "--phases", "coverage,fuzzing,stateful" if EXAMPLES else "fuzzing", "-n", EXAMPLES or "6"
    )
