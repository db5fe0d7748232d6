"""The examples in the docs run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
API, PYTHON = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs" / "scripting.md").read_text(), re.DOTALL
)


def run(code, folder, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_the_api_example(site, tmp_path):
    np.save(tmp_path / "target.npy", np.full((24, 24), 12.0))
    token = site.api.headers["Authorization"].removeprefix("Token ")
    printed = run(API.replace('"implant"', '"tiny"'), tmp_path, SITE=site.url, TOKEN=token)
    assert [line.split()[0] for line in printed[:5]] == list("01234")
    assert printed[5] == "(1, 5, 24, 24)"


def test_the_python_example():
    assert run(PYTHON, ROOT) == ["(1, 4, 40, 40)"]


def test_the_closed_loop_holds_its_rate_in_under_fifteen_lines():
    (loop,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/light.md").read_text(), re.DOTALL)
    assert len(loop.splitlines()) < 15
    assert int(*run(loop, ROOT)) in (9, 10, 11)
