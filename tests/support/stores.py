"""A very small lab with one of everything, for later releases to open.

`python -m tests.support.stores` keeps this release's. Never change or remove an earlier one.
"""

import io
import lzma
import os
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from backend import RELEASE
from benchmarks.site import Site, npy, optoscribe

FOLDER, SETUP = Path(__file__).parents[1] / "stores", "speck"
_SETTINGS = {"sheet_um": 500, "density_per_mm2": 200, "led_count": 12, "map_bins": 12}
_SETTINGS |= {"trial_ms": 50, "light_on_ms": 10, "light_off_ms": 40, "blank_ms": 100}
_SETTINGS |= {"expressing": 0.8, "expression_spread": 0.2, "led_size_um": 25}
#: It keeps the store under 1 MB.
_NARROW_LIGHT = {"table": [[0.07, 0], [0.05, 0]], "depth_um": [100, 400], "radius_um": [0, 30]}
_PICTURE = np.tri(12)
#: Most of a store is numbers of four bytes.
_FOR_FLOATS = {"id": lzma.FILTER_LZMA2, "preset": 6 | lzma.PRESET_EXTREME, "lc": 2, "lp": 2}


def unpack(release, folder):
    """Releases before 0.3.0 had no `backup`, so theirs hold a `home`."""
    with tarfile.open(FOLDER / f"{release}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return np.load(folder / "expected.npz")


def contents(site, *, with_vision=True):
    """Arrays from every kind of stored thing, through the API."""
    arrays = {"target": site.download("targets/1/array/")}
    routes = {"experiment": "experiments/1/arrays/all/", "pair": "datasets/1/pairs/3/"}
    routes |= {"encoder": "encoders/1/arrays/"} if with_vision else {}
    for name, route in routes.items():
        numbers = {k: v for k, v in site.download(route).items() if v.dtype.kind in "fiu"}
        arrays |= {f"{name}.{key}": value for key, value in numbers.items()}
    for decoder in site.get(f"setups/{SETUP}/")["decoders"]:
        fields = {
            "data": {"setup": SETUP, "decoder": decoder["name"]},
            "files": {"file": npy(9 * _PICTURE)},
        }
        pattern = np.load(io.BytesIO(site.api.post("decode/array/", **fields).content))
        # A later release may find another pattern with the same weights.
        arrays[f"decoder.{decoder['name']}"] = np.array(
            [*pattern.shape, np.isfinite(pattern).all()]
        )
    percept, experiment = site.get("percepts/1/") if with_vision else {}, site.get("experiments/1/")
    arrays |= {f"percept.{k}": np.array(v) for k, v in percept.items() if isinstance(v, list)}
    arrays["scores"] = np.array([experiment["scores"]["mse"]["mean"], len(experiment["tags"])])
    assert site.get("experiments/1/spikes/")
    counted = ("targets", "experiments", "datasets", "decoders", "trainings", "recordings", "bin")
    arrays["counts"] = np.array([site.get(f"{route}/")["count"] for route in counted])
    # The preparation of an older lab's setup goes on to add this one.
    kinds = [decoder["kind"] for decoder in site.get("decoders/")["results"]]
    arrays["counts"][counted.index("decoders")] = len(kinds) - kinds.count("antolik")
    return arrays


def _fill(site):
    site.outcome(site.submit([1], trials=2, tags=["kept"], limits={"max_mean_drive": 0.5}))
    site.made("datasets", "first", patterns=8)
    site.made("trainings", "first", kind="linear", datasets=["first"], settings={"epochs": 1})
    site.made("recordings", "first", minutes=0.2, electrodes=1)
    site.made("encoders", "first", recordings=["first"], settings={"epochs": 1})
    site.made("pathways", "first", encoder="first", scenes=32)
    files = {"file": ("Picture.npy", npy(_PICTURE))}
    site.api.post("percepts/", data={"setup": SETUP, "trials": 1}, files=files).raise_for_status()
    site.api.post("targets/grating/", json={"setup": SETUP, "orientation_deg": 30, "trials": 1})
    site.api.delete(f"targets/{site.upload('Binned.npy', npy(9 * _PICTURE)).json()['id']}/")


def main():
    folders = Path(__file__).with_name("brief"), Path(__file__).parents[2]
    os.environ["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    with tempfile.TemporaryDirectory() as temporary:
        home, kept = Path(temporary, "home"), Path(temporary, "kept")
        home.mkdir()
        (home / "secret_key").write_text("This lab is a test, and has no secret.")
        flags = (f"--{name.replace('_', '-')}={value}" for name, value in _SETTINGS.items())
        np.savez(table := Path(temporary, "table.npz"), **_NARROW_LIGHT)
        more = "--opsins", "chrimsonr", "gtacr2", "--light-table", table
        optoscribe(home, "addsetup", SETUP, *flags, *more)
        optoscribe(home, "prepare", "--setup", SETUP)
        with Site(home, SETUP) as site:
            _fill(site)
            optoscribe(home, "backup", kept / "backup")
            np.savez(kept / "expected.npz", **contents(site))
        FOLDER.mkdir(exist_ok=True)
        with (
            lzma.open(FOLDER / f"{RELEASE}.tar.xz", "x", filters=[_FOR_FLOATS]) as file,
            tarfile.open(fileobj=file, mode="w") as archive,
        ):
            archive.add(kept, ".")


if __name__ == "__main__":
    main()
