"""The wheel, installed outside the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import httpx
import pytest

from benchmarks.site import Site

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
PACKAGES = ("backend", "decoder", "encoder", "frontend", "learning", "readers", "simulation")


def test_the_wheel_holds_every_file_and_does_the_main_job(home, tmp_path, monkeypatch):
    source, env = tmp_path / "source", tmp_path / "env"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    files = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", source, "-w", tmp_path], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert files <= set(zipfile.ZipFile(wheel).namelist())

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", env], check=True)
    subprocess.run(
        [*pip, "--python", env, "install", "--no-deps", "--no-compile", wheel], check=True
    )
    # It borrows our dependencies, but not our link to the checkout.
    (next(env.glob("lib/*/site-packages")) / "ours.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    with Site(home, "tiny", program=[env / "bin/optoscribe"]) as site:
        assert site.worker().cwd().startswith(str(env))
        page = httpx.get(site.first_link(), timeout=60).raise_for_status().text
        for path in (*re.findall(r'"(/static/[^"]+)"', page), "/static/plotly/plotly.min.js"):
            assert httpx.get(site.url + path, timeout=60).status_code == 200
        evoked = [pk for name, pk in site.samples().items() if name.startswith("Evoked")]
        state = site.outcome(site.submit(evoked, trials=2))
        assert state["scores"]["error_removed"]["mean"] > 0.2
        controls = state["scores"]["controls"].items()
        assert state["scores"]["mse"]["mean"] < min(
            control["mse"]["mean"] for name, control in controls if name != "proportional"
        )
