"""Against real Mozaik, wherever OPTOSCRIBE_MOZAIK_PYTHON is set."""

import io
import os
import shutil
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.site import optoscribe
from learning import datasets
from simulation import mozaik
from simulation.engines.native import NativeEngine
from simulation.errors import EngineError, InputError
from simulation.mozaik import doctor, installation
from simulation.mozaik.engine import MozaikEngine
from simulation.mozaik.images import image_archive
from simulation.mozaik.importing import ModelSource, import_model
from simulation.samples import letter_f
from simulation.setups import Setup
from simulation.spec import SetupSpec
from simulation.trials import Trial
from tests.support.lab import write_model

pytestmark = pytest.mark.skipif(
    not installation.is_configured(), reason=f"{installation.VARIABLE} is not set"
)
SPEC = SetupSpec(led_count=17, map_bins=17, max_intensity=3.0, emitter="point")
LETTER = letter_f(SPEC.leds)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("lab") / "model")


@pytest.fixture(scope="module")
def imported(lab):
    return import_model(ModelSource(lab), SPEC)


def counts(spikes, setup):
    return np.bincount(spikes.cell, minlength=setup.cortex.cell_count)


def test_doctor_passes(tmp_path):
    assert "Mozaik works" in optoscribe(tmp_path, "doctor").stdout
    assert installation.is_known_to_work()


def test_our_cortex_gets_our_light_from_tiles_on_both_populations():
    spec = replace(doctor.SPEC, emitter="tile", opsin_populations=("L23E", "L23I"), led_count=10)
    setup, patterns = (
        Setup.build(spec),
        [letter_f(spec.leds), np.zeros((10, 10)), np.ones((10, 10))],
    )
    outcomes = MozaikEngine(setup).outcomes(Trial(setup.flash(pattern), 0) for pattern in patterns)
    for pattern, (_, peaks_pa) in zip(patterns, outcomes, strict=True):
        ours_pa = setup.currents_pa(setup.flash(pattern)).max(0)
        np.testing.assert_allclose(peaks_pa[: len(ours_pa)], ours_pa, rtol=0.02, atol=0.02)


def test_an_imported_model_fires_cell_for_cell_as_the_original(imported):
    assert [(p.name, p.count) for p in imported.cortex.populations] == [("L23E", 360), ("L23I", 90)]
    assert 280 < imported.cortex.x_um.max() < 300
    ours, theirs = (
        counts(*engine(imported).run([Trial(imported.flash(LETTER), 0)]), imported)
        for engine in (NativeEngine, MozaikEngine)
    )
    assert ours[360:].sum() > 20
    assert theirs.sum() == pytest.approx(ours.sum(), rel=0.05)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.97


def test_what_our_engine_lacks_is_refused_by_name(lab):
    changes = {
        "sheets.up.short_term_plasticity.tau_fac": "5.0",
        "sheets.down.short_term_plasticity": "None",
        "sheets.inh.cell.params.i_offset": "0.1",
    }
    with pytest.raises(InputError, match=r"i_offset.*up has facilitation.*down has .*static"):
        import_model(ModelSource(lab, changes=changes), SPEC)


def test_an_explosion_and_another_wiring_are_failures(lab):
    setup = import_model(ModelSource(lab, changes={"explosion_monitoring.threshold": "1"}), SPEC)
    with pytest.raises(EngineError, match="explosion"):
        MozaikEngine(setup).rates_hz(LETTER, seed=0)
    old = zipfile.ZipFile(io.BytesIO(setup.mozaik_model.tobytes()))
    with zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"'pynn_seed': 2", b"'pynn_seed': 3"))
    setup = replace(setup, mozaik_model=np.frombuffer(changed.getvalue(), np.uint8))
    with pytest.raises(EngineError, match="other cells or wiring"):
        MozaikEngine(setup).rates_hz(LETTER, seed=0)


@pytest.mark.parametrize("stored", [True, False])
def test_downloaded_images_run_by_hand_and_their_datastore_comes_back(
    lab, imported, tmp_path, stored
):
    folder, patterns = shutil.copytree(lab, tmp_path / "model"), [LETTER, LETTER[::-1]]
    zipfile.ZipFile(io.BytesIO(image_archive(imported, patterns))).extractall(folder)
    shutil.copytree(Path(mozaik.__file__).with_name("driver"), folder / "optoscribe_driver")
    command = [installation.interpreter(), "run.py", "nest", "1", "param/defaults"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(
        [*command, "store_stimuli", str(stored), "x"], cwd=folder, env=environment, check=True
    )
    if stored:
        shutil.rmtree(folder / "images")

    home, store, mine = tmp_path / "home", next(folder.glob("byhand*")), ("--setup", "mine")
    optoscribe(
        home,
        "addsetup",
        "mine",
        "--led-count",
        17,
        "--map-bins",
        17,
        "--max-intensity",
        3,
        "--emitter",
        "point",
    )
    assert "2 pairs" in optoscribe(home, "importdatastore", "old", store, *mine).stdout
    pairs = datasets.read_chunk(next(home.rglob("00000.npz")))
    np.testing.assert_allclose(pairs.patterns, patterns, atol=1e-3)
    expected = NativeEngine(imported).rates_hz(np.array(patterns), seed=0)[:, 0]
    assert np.corrcoef(pairs.rates_hz.ravel(), expected.ravel())[0, 1] > 0.97
    optoscribe(home, "token", "ada", "--create")
    assert (
        "2 targets"
        in optoscribe(home, "importdatastore", "old", store, *mine, "--targets", "ada").stdout
    )
