import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from optoscribe_client import Client, OptoscribeError

from tests.backend.test_api import LETTER

ROOT = Path(__file__).parents[1]


@pytest.fixture
def lab(site):
    return Client(site.url, site.api.headers["Authorization"].removeprefix("Token "), "tiny")


@pytest.mark.slow
def test_the_docs_examples_run_with_the_client_installed_alone(site, tmp_path):
    python, source = (
        tmp_path / "env/bin/python",
        shutil.copytree(ROOT / "client", tmp_path / "client"),
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", source], check=True)
    assert not [
        p for name in ("django", "torch") for p in (tmp_path / "env").glob(f"lib/*/*/{name}")
    ]

    np.save(tmp_path / "target.npy", 25 * LETTER)
    np.save(tmp_path / "film.npy", np.dstack([LETTER] * 50))
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/client.md").read_text(), re.DOTALL)
    token = site.api.headers["Authorization"].removeprefix("Token ")
    done = subprocess.run(
        [python, "-I", "-c", "".join(examples).replace('"implant"', '"tiny"')],
        cwd=tmp_path,
        env={**os.environ, "OPTOSCRIBE_URL": site.url, "OPTOSCRIBE_TOKEN": token},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "done: 100%" in done.stderr
    assert done.stdout.splitlines()[0].endswith("(1, 5, 24, 24)")
    assert "50 maps of 24 x 24" in done.stdout


def test_decoding_stores_nothing_and_matches_what_is_verified(lab, site):
    def stored():
        return site.get("targets/")["count"], set(site.home.glob("patterns/*"))

    before, targets_hz = stored(), np.array([LETTER * (5 + n / 4) for n in range(130)])
    patterns = lab.decode(targets_hz, "instant", max_mean_drive=0.1)
    assert stored() == before
    limits = {"max_mean_drive": 0.1}
    result = lab.verify(targets_hz[-2:], "instant", trials=1, limits=limits, progress=False)
    np.testing.assert_allclose(result.patterns, patterns[-2:], atol=1e-4)
    np.testing.assert_array_equal(result.targets_hz, targets_hz[-2:])
    assert next(lab.search()).id == result.id


def test_a_refusal_says_why(lab, site):
    with pytest.raises(OptoscribeError, match="24 x 24"):
        lab.decode(np.ones((5, 5)))
    with pytest.raises(OptoscribeError, match="The limits are"):
        lab.decode(LETTER, most_light=1)
    with pytest.raises(OptoscribeError, match="revoked"):
        Client(site.url, "wrong").decode(LETTER)
    with site.frozen_worker():
        (experiment := lab.submit([site.samples()["Spots"]])).cancel()
    with pytest.raises(OptoscribeError, match="cancelled"):
        experiment.wait(progress=False)
