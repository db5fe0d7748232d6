"""The Mozaik engine without Mozaik: the protocol, cancelling, and each failure."""

import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import psutil
import pytest

from benchmarks.site import wait_for
from simulation.engines.registry import available_engines, find_engine
from simulation.errors import EngineError, InputError
from simulation.mozaik import doctor, installation
from simulation.mozaik.array import MozaikArray
from simulation.mozaik.datastores import read_datastore
from simulation.mozaik.engine import MozaikEngine
from simulation.mozaik.images import image_archive
from simulation.mozaik.importing import ModelSource, import_model
from simulation.samples import letter_f
from simulation.setups import Setup
from simulation.trials import repeated
from tests.support import fake_mozaik
from tests.support.lab import write_model

LETTER = letter_f(doctor.SPEC.leds)


@pytest.fixture(scope="module")
def setup():
    return Setup.build(doctor.SPEC)


@pytest.fixture
def mode(tmp_path, monkeypatch):
    return fake_mozaik.install(tmp_path, monkeypatch)


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("changes", [{}, {"led_count": 15}, {"emitter": "tile", "led_count": 8}])
def test_trials_come_back_in_order_from_one_build_with_our_light(mode, tmp_path, changes):
    setup = Setup.build(replace(doctor.SPEC, **changes))
    letter, engine = letter_f(setup.spec.leds), MozaikEngine(setup).logging_to(tmp_path / "log")
    trials = list(repeated(map(setup.flash, [letter, letter.T]), 2, 0, "simulation"))
    for trial, (spikes, peaks_pa) in zip(trials, engine.outcomes(trials), strict=True):
        ours_pa = setup.currents_pa(trial.light).max(0)
        np.testing.assert_allclose(peaks_pa[:100], ours_pa, rtol=1e-3, atol=1e-3)
        assert spikes.cell.tolist() == [*np.flatnonzero(ours_pa > 60), 0]
        np.testing.assert_allclose(spikes.time_ms[[0, -1]], [75, 150])
    assert (tmp_path / "log").read_text().count("Building") == 1


@pytest.mark.parametrize(
    ("behaviour", "trials", "said"),
    [
        ("crash", 1, "status 1 before it had finished. .*Segmentation of the cortex"),
        ("killed", 1, "lack of memory"),
        ("explode", 1, "aborted"),
        ("short", 1, "1 of 2 trials"),
        ("brighter", 0, "photocurrents are over 2% from ours"),
    ],
)
def test_a_failure_says_why_after_the_trials_that_ended(mode, setup, behaviour, trials, said):
    mode.write_text(behaviour)
    ended = []
    with pytest.raises(EngineError, match=said):
        for spikes in MozaikEngine(setup).run(repeated([setup.flash(LETTER)], 2, 0, "simulation")):
            ended.append(spikes)
    assert len(ended) == trials


def test_a_cancel_ends_the_whole_process_tree(mode, setup):
    mode.write_text("hang")
    tree = mode.with_name("tree")

    def check():
        if tree.exists() and tree.read_text():
            raise InterruptedError

    with pytest.raises(InterruptedError):
        list(MozaikEngine(setup).run(repeated([setup.flash(LETTER)], 2, 0, "simulation"), check))
    assert wait_for(lambda: all(map(gone, json.loads(tree.read_text()))), 20)


def with_modules(tmp_path, monkeypatch, **modules):
    """The real driver, under our own Python with these modules in front."""
    for name, text in modules.items():
        (tmp_path / f"{name}.py").write_text(text)
    script = tmp_path / "python"
    script.write_text(
        f"#!/bin/sh\nPYTHONPATH='{tmp_path}':$PYTHONPATH exec '{sys.executable}' \"$@\"\n"
    )
    script.chmod(0o755)
    monkeypatch.setenv(installation.VARIABLE, str(script))


@pytest.mark.parametrize(
    ("modules", "said"),
    [
        ({}, "cannot import mozaik"),
        ({"mozaik": "print 'Python 2'"}, "cannot import mozaik"),
        ({"mozaik": "def setup_seeds(): ..."}, "newer interface"),
        ({"mozaik": "", "numpy": "__version__ = '2.4.1'"}, "numpy 2.4.1. 2.2.6 works"),
        (
            {"mozaik": "", "numpy": "__version__ = '2.2.6'", "param": "__version__ = '2.1'"},
            "param 2.1",
        ),
    ],
)
def test_doctor_names_what_is_wrong(tmp_path, monkeypatch, modules, said):
    with_modules(tmp_path, monkeypatch, **modules)
    with pytest.raises(EngineError, match=said):
        doctor.examine()


def test_the_driver_does_not_outlive_a_killed_caller(tmp_path, monkeypatch):
    busy = (
        f"import os\nopen('{tmp_path}/pid', 'w').write(f'{{os.getpid()}} {{os.getcwd()}}')\n9**9**9"
    )
    with_modules(tmp_path, monkeypatch, mozaik=busy)
    code = "from simulation.mozaik.process import Driver\nlist(Driver().messages({}))"
    with subprocess.Popen([sys.executable, "-c", code]) as caller:
        pid, folder = wait_for(
            lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text().split()
        )
        caller.kill()
    assert wait_for(lambda: gone(int(pid)), 20)
    assert not os.path.exists(folder)  # noqa: PTH110


def test_mozaik_is_offered_only_while_doctor_passes(mode, monkeypatch):
    assert "mozaik" not in available_engines()
    assert doctor.examine() == {"mozaik": "fake"}
    assert "mozaik" in available_engines()
    mode.write_text("brighter")
    with pytest.raises(EngineError):
        doctor.examine()
    assert "mozaik" not in available_engines()
    for value, said in (("", "set OPTOSCRIBE_MOZAIK_PYTHON"), ("/no/python", "not a program")):
        monkeypatch.setenv(installation.VARIABLE, value)
        with pytest.raises(InputError, match=said):
            find_engine("mozaik")


def test_images_for_mozaik_have_x_first_and_a_dark_border(setup):
    top_right = np.zeros((16, 16))
    top_right[0, -1] = 1
    with zipfile.ZipFile(io.BytesIO(image_archive(setup, [LETTER] * 10 + [top_right]))) as archive:
        settings = json.loads(archive.read("experiment.json"))
        last = np.load(archive.open(sorted(archive.namelist())[-1]))
    array = settings["parameters"]["stimulator_array_parameters"]
    assert array["size"] / array["spacing"] == len(last) - 1 == 48
    led_um = (np.argwhere(last)[0] - 24) * 30 - settings["shift_cells_um"]
    assert led_um.tolist() == [225, 225]
    with pytest.raises(InputError, match=r"33\.3 µm"):
        MozaikArray.of(replace(setup, spec=replace(setup.spec, led_pitch_um=33.3)))


def test_bad_imports_are_refused_before_mozaik_starts(tmp_path, monkeypatch):
    monkeypatch.delenv(installation.VARIABLE, raising=False)
    lab = write_model(tmp_path / "lab")
    for source, said in (
        (ModelSource(lab, changes={"name": "__import__('os')"}), "Python literal"),
        (ModelSource(lab, parameters="{'name': 1}"), "no parameter file"),
        (ModelSource(lab, light_table="other.pickle"), "no light table"),
    ):
        with pytest.raises(InputError, match=said):
            import_model(source, doctor.SPEC)
    with pytest.raises(InputError, match="not a Mozaik datastore"):
        next(read_datastore(lab, "V1_Exc_L2/3", doctor.SPEC, patterns=True))
