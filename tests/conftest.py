import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from benchmarks.homes import SQLITE, copy_home
from benchmarks.site import Site, optoscribe
from simulation.engines.native import NativeEngine
from simulation.setups import Setup
from simulation.spec import PRESETS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In a parallel run, the tests that share a slow fixture stay in one process, and in order."""
    for item in items:
        needs = item.fixturenames
        if ("browser" in needs and "the_whole_loop" not in item.name) or "pathway" in needs:
            item.add_marker(pytest.mark.slow)
        if group := _group_of(item):
            item.add_marker(pytest.mark.xdist_group(group))


def _group_of(item):
    needs, folder = item.fixturenames, item.path.parent.name
    if "site" in needs and "browser" not in needs:
        return "site"
    if folder in ("decoder", "encoder", "readers", "simulation") and "prepared_home" not in needs:
        return "without-a-lab"  # enough to do while another process prepares
    if folder in ("decoder", "encoder"):
        return "networks"
    if folder != "backend":
        return folder
    # The slow ones start sites of their own. Dealt out singly and last, they end together.
    return None if item.get_closest_marker("slow") else item.path.stem


def require(present, what):
    """Skip a test that lacks something optional, except in CI, where nothing is."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is missing")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    require(folder.is_dir(), "The third-party data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tiny():
    return Setup.build(PRESETS["tiny"])


@pytest.fixture(scope="session")
def engine(tiny):
    return NativeEngine(tiny)


@pytest.fixture(scope="session")
def small_engine():
    return NativeEngine(Setup.build(PRESETS["small"]))


def _shorten_schedule(monkeypatch):
    folders = Path(__file__).with_name("support") / "brief", Path(__file__).parents[1]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)))


@pytest.fixture(scope="session")
def prepared_home(request, tmp_path_factory):
    """Do not change it: copy it. Runs that name the same $PREPARED_HOME share the work.

    Its decoders are trained as a user's are if any slow test is to run, and otherwise briefly.
    """
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    is_brief = not any(item.get_closest_marker("slow") for item in request.session.items)
    home = Path(f"{os.environ.get('PREPARED_HOME') or shared / 'prepared'}{'-brief' * is_brief}")
    with FileLock(f"{home}.lock"), pytest.MonkeyPatch.context() as monkeypatch:
        if is_brief:
            _shorten_schedule(monkeypatch)
        home.mkdir(exist_ok=True)
        (home / SQLITE).touch(0o600)
        optoscribe(home, "prepare", "--setup", "tiny")
    if os.environ.get("DATABASE_URL"):
        optoscribe(home, "backup", backup := tmp_path_factory.mktemp("backup") / "lab")
        optoscribe(home := tmp_path_factory.mktemp("restored"), "restore", backup)
    return home


@pytest.fixture
def brief_schedule(monkeypatch):
    """For tests of a preparation's steps, and not of its decoders' quality."""
    _shorten_schedule(monkeypatch)


@pytest.fixture
def home(prepared_home, tmp_path):
    return copy_home(prepared_home, tmp_path / "home")


@pytest.fixture(scope="session")
def site(prepared_home, tmp_path_factory):
    """The real server and its workers, shared by the tests that leave them running."""
    home = copy_home(prepared_home, tmp_path_factory.mktemp("site") / "home")
    with Site(home, "tiny") as running:
        yield running
    assert "Traceback" not in running.log


@pytest.fixture(scope="session")
def pathway(site):
    """The state of a briefly trained one on the shared site, as are its recording and encoder."""
    site.made("recordings", "standard", minutes=0.7, electrodes=3)
    site.made("encoders", "standard", recordings=["standard"], settings={"epochs": 2})
    return site.made("pathways", "standard", scenes=96)
