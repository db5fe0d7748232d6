"""No request can stop the site."""

import json
import socket
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from rest_framework.exceptions import ValidationError
from scipy.io import savemat

from backend.api.experiments.decoding import StackField
from backend.web import places
from benchmarks.site import npy, wait_for
from readers.choices import Choices
from readers.contents import NamedFile
from readers.reading import Upload, read_upload
from simulation.spec import PRESETS
from tests.backend.test_gallery import QUICK, changed
from tests.support import files


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_places_are_few_one_to_a_member_and_hold_no_connection(monkeypatch):
    def work(member):
        def view(request):
            with places.computing():
                assert threading.get_ident() in closed
                inside.append(member)
                leave.wait(60)

        places.middleware(view)(SimpleNamespace(user=SimpleNamespace(pk=member)))

    inside, closed, leave = [], set(), threading.Event()
    connection = SimpleNamespace(
        in_atomic_block=False, close=lambda: closed.add(threading.get_ident())
    )
    monkeypatch.setattr(places, "connection", connection)
    with ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(work, "ann") for _ in range(5)]
        wait_for(lambda: len(closed) == 5 and inside)
        asked.append(pool.submit(work, "ben"))
        wait_for(lambda: len(inside) > 1)
        asked.append(pool.submit(work, "cy"))
        wait_for(lambda: len(closed) == 7)
        held = list(inside)
        leave.set()
    assert held == ["ann", "ben"]
    assert [each.exception() for each in asked] == [None] * 7


@pytest.mark.parametrize("kind", ["map", "picture", "seen"])
def test_a_large_picture_is_read_without_copies_of_it(kind, tmp_path):
    side = 4000
    Image.linear_gradient("L").resize((side, side)).save(path := tmp_path / "a.png")
    upload, found = Upload([NamedFile(path, "a.png")], PRESETS["tiny"], Choices(), kind=kind), []
    assert peak_bytes(lambda: found.append(read_upload(upload).values)) < side**2 + 60e6
    rows = found[0].mean(1) / found[0].max()
    np.testing.assert_allclose(rows, np.linspace(0, 1, len(rows)), atol=0.04)


def test_a_long_string_among_numbers_costs_no_more_than_itself():
    def refuse():
        with pytest.raises(ValidationError):
            StackField().to_internal_value([["x" * 50_000, *[1] * 79], *[[1] * 80] * 79])

    assert peak_bytes(refuse) < 5e6


def test_200_maps_in_json_are_decoded(site):
    maps = np.random.default_rng(0).uniform(0, 30, (200, 24, 24))
    body = json.dumps(
        {"setup": "tiny", "decoder": "instant", "targets_hz": maps.tolist()}, indent=2
    )
    assert len(body) > 3e6
    answer = site.api.post("decode/", content=body, headers={"Content-Type": "application/json"})
    assert np.shape(answer.json()["patterns"]) == (200, 24, 24)
    assert "too many lists" in site.api.post("decode/", json={"targets_hz": [[]] * 10**6}).text
    assert "2.5 MB" in site.api.post("experiments/", json={"notes": "x" * 3 * 10**6}).text


def test_a_bundle_with_more_spikes_than_its_cells_could_fire_is_refused(site):
    state = site.outcome(site.submit([1], **QUICK))
    bundle, many = site.api.get(f"experiments/{state['id']}/bundle/").content, np.zeros(10**6, "u1")
    trial = files.npz(rates_hz=np.ones((1, 24, 24)), spike_cell=many, spike_step=many)
    answer = site.api.post(
        "experiments/import/", files={"file": changed(bundle, **{"0/decoded-0.npz": trial})}
    )
    assert "spike_cell does not fit" in answer.text


def test_an_upload_whose_sender_has_gone_stores_nothing(site):
    fields = {"setup": "tiny", "kind": "seen", "trials": "32"}
    request = site.api.build_request(
        "POST", "targets/", data=fields, files={"file": ("Gone.npy", npy(np.eye(20)))}
    )
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    before = set((site.home / "incoming").iterdir())
    with socket.create_connection((request.url.host, request.url.port)) as sender:
        sender.sendall(f"POST {request.url.path} HTTP/1.1\r\n{head}\r\n".encode() + request.read())
        wait_for(lambda: set((site.home / "incoming").iterdir()) - before, every_s=0.002, lag=0)
    for _ in range(2):  # these wait for the place that it holds
        site.upload("Next.npy", npy(np.eye(20)), kind="seen", trials=1)
    assert "Gone" not in site.api.get("targets/").text


def test_reading_a_file_runs_nothing_from_the_working_folder(tmp_path):
    for name in ("decoder", "backend", "numpy"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    savemat(tmp_path / "a.mat", {"map": np.full((24, 24), 9.0)})
    code = (
        "from pathlib import Path; from readers import reading as r;"
        "from simulation.spec import PRESETS;"
        "file = r.NamedFile(Path('a.mat'), 'a.mat');"
        "print(r.read_upload(r.Upload([file], PRESETS['tiny'], r.Choices())).values.max())"
    )
    (program := tmp_path / "bin" / "program.py").parent.mkdir()
    program.write_text(f"if __name__ == '__main__': {code}")
    done = subprocess.run([sys.executable, program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.strip(), (tmp_path / "ran").exists()) == ("9.0", False), done.stderr
