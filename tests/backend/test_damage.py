"""Stored files that are damaged or missing."""

import random
import shutil

import numpy as np
import pytest

from benchmarks.site import Site, npy, optoscribe, wait_for
from learning import tensor_files
from simulation import storage
from simulation.cortex.files import open_cortex
from simulation.errors import DamagedError
from simulation.setups import Setup
from tests.backend.test_api import LETTER
from tests.backend.test_gallery import QUICK
from tests.backend.test_learning import created


def overwrite(path, start=None, content=bytes(4096)):
    size = path.stat().st_size
    with path.open("rb+") as file:
        file.seek(start := size // 2 if start is None else start)
        file.write(content[: size - start])


def read(path):
    if path.parent.name == "model":
        setup = Setup.open(path.parent)
        return setup.spec, setup.fingerprint, setup.prosthesis.arrays()
    if path.parent.parent.name == "cortices":
        return open_cortex(path.parent).arrays()
    return storage.load_arrays(path) if path.suffix == ".npz" else tensor_files.load(path)


def test_four_kilobytes_overwritten_in_any_stored_file_are_noticed_or_harmless(home):
    rng, noticed = random.Random(0), 0
    paths = [
        p
        for name in ("cortices", "setups", "targets")
        for p in (home / name).rglob("*")
        if p.is_file()
    ]
    assert {path.suffix for path in paths} == {".npz", ".npy", ".json", ".safetensors"}
    for path in sorted(paths):
        whole = path.read_bytes()
        for start in (0, rng.randrange(len(whole)), max(len(whole) - rng.randrange(1, 300), 0)):
            overwrite(path, start, rng.choice([bytes(4096), rng.randbytes(4096)]))
            try:
                found = read(path)
            except DamagedError as error:
                assert error.path == path
                noticed, found = noticed + 1, None
            if found is not None and path.read_bytes() != whole:
                path.write_bytes(whole)
                np.testing.assert_equal(found, read(path))
            path.write_bytes(whole)
    assert noticed > 2.5 * len(paths)


def test_a_cortex_without_checksums_is_held_to_its_fingerprint(tiny, tmp_path):
    tiny.save(folder := tmp_path / "model")
    (folder / "checksums.json").unlink()
    assert Setup.open(folder).fingerprint == tiny.fingerprint
    overwrite(folder / "weights.npy")
    with pytest.raises(DamagedError):
        Setup.open(folder)


@pytest.mark.slow
def test_checkdata_names_each_file_and_prepare_makes_them_again(home, tmp_path):
    folder, options = home / "setups/1", ("--setup", "tiny")
    assert "whole" in optoscribe(home, "checkdata").stdout
    damaged = [*home.glob("cortices/*/weights.npy"), folder / "decoders/proportional.safetensors"]
    damaged += [folder / "reference.npz", folder / "datasets/calibration-1/00001.npz"]
    missing = [folder / "decoders/optimised-starter.safetensors", *(home / "targets").iterdir()]
    before = {path: read(path) for path in damaged[1:] + missing}
    for path in damaged:
        overwrite(path)
    for path in missing:
        path.unlink()

    np.save(tmp_path / "in.npy", LETTER)
    run = ("simulate", tmp_path / "in.npy", *options, "--out", tmp_path / "out.npz")
    assert "/weights.npy is damaged" in optoscribe(home, *run, status=1).stderr
    said = optoscribe(home, "checkdata", status=1).stderr
    for fault, paths in {"damaged": damaged, "missing": missing}.items():
        assert all(f"{path.relative_to(home)} is {fault}" in said for path in paths)
    assert said.count("prepare --setup tiny") == len(damaged + missing)

    assert "same fingerprint" in optoscribe(home, "prepare", *options).stdout
    optoscribe(home, "checkdata")
    for path, contents in before.items():
        found = read(path)
        np.testing.assert_equal(
            *((found, contents) if path.suffix == ".npz" else (found[0], contents[0]))
        )


@pytest.mark.slow
def test_a_running_site_notices_damage_and_mends_it(home, brief_schedule):
    def decode(name):
        fields = {"setup": "tiny", "decoder": name, "targets_hz": (25 * LETTER).tolist()}
        return site.api.post("decode/", json=fields)

    with Site(home, "tiny") as site:
        earlier = site.outcome(site.submit([1], **QUICK))
        overwrite(*home.glob("cortices/*/slots.npy"))
        assert "/slots.npy is damaged" in decode("optimised").text
        shutil.rmtree(site.folder / "model")
        (site.folder / "decoders/instant-starter.safetensors").unlink()
        assert not (state := site.get("setups/tiny/"))["prepared"]
        assert "slots.npy" in state["damage"]
        site.api.post("setups/tiny/prepare/")
        wait_for(lambda: site.get("setups/tiny/")["prepared"], 300, 0.5)
        assert decode("instant").status_code == 200
        assert site.get(f"experiments/{earlier['id']}/")["decoder_name"] == "instant-starter-lost-4"
    optoscribe(home, "checkdata")
    assert "Traceback" not in site.log


@pytest.mark.slow
def test_a_bad_trial_spoils_nothing_else_and_no_copy_hides_it(home, tmp_path):
    with Site(home, "tiny") as site:
        state = site.outcome(site.submit([1], **QUICK | {"trials": 3}))
        path = f"experiments/{state['id']}/"
        files = sorted((home / path).iterdir(), key=lambda file: file.stat().st_mtime_ns)
        whole = files[0].read_bytes()
        files[0].write_bytes(whole[:100])
        files[2].unlink()

        trials = [m for m in site.messages(state["id"]) if m["type"] == "trial"]
        assert [(m["damaged"], "rates_hz" in m) for m in trials] == [
            (True, False),
            (False, True),
            (True, False),
        ]
        rates_hz = site.download(state["arrays"]["rates_hz"])[0]
        assert np.isnan(rates_hz).any((1, 2)).tolist() == [True, False, True]
        assert site.get(f"{path}maps/")["mean"]["trials"] == 1
        assert site.get(path)["damaged"]
        for part in ("nwb/", "figure/png/", "thumbnail/", "scores/", "spikes/?trial=1"):
            assert site.api.get(path + part).status_code == 200, part
        for part in ("bundle/", "spikes/?trial=0"):
            assert f"{files[0].name} is damaged" in site.api.get(path + part).json()["detail"]

        backup = tmp_path / "backup"
        for said in (
            optoscribe(home, "backup", backup, status=1).stderr,
            optoscribe(tmp_path / "other", "restore", backup, status=1).stderr,
        ):
            assert f"{files[0].name} is damaged" in said
            assert f"{files[2].name} is missing" in said
        assert (tmp_path / "other" / path / files[1].name).exists()

        files[0].write_bytes(whole)
        assert [row["damaged"] for row in site.get(f"{path}trials/")[:3]] == [False, False, True]
    assert "Traceback" not in site.log


def test_a_damaged_pattern_is_decoded_again_and_a_dataset_with_a_gap_trains_nothing(site):
    target = created(site.upload("a.npy", npy(25 * LETTER)))["id"]
    before = set((site.home / "patterns").glob("*"))
    first = created(site.api.post("patterns/", json={"target": target, "decoder": "instant"}))
    (file,) = set((site.home / "patterns").glob("*")) - before
    overwrite(file, 100)
    assert site.api.get(f"patterns/{first['id']}/").status_code == 409
    assert site.api.post("patterns/", json={"target": target, "decoder": "instant"}).json() == first

    site.made("datasets", "holed", patterns=40)
    (chunk := site.folder / "datasets/holed/00001.npz").rename(aside := site.home / "aside")
    fields = {"setup": "tiny", "name": "holed", "kind": "linear", "datasets": ["holed"]}
    state = site.finished(f"trainings/{created(site.api.post('trainings/', json=fields))['id']}/")
    aside.rename(chunk)
    assert "holed/00001.npz is missing" in state["error"]
