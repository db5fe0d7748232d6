import subprocess
import sys

import pytest

from simulation import memory
from simulation.errors import InputError, UnavailableError

GB = 10**9


@pytest.fixture(autouse=True)
def container(tmp_path, monkeypatch):
    """It has 4 GB, of which 1 is in use. The limit is on the group above ours."""
    (tmp_path / "job/step").mkdir(parents=True)
    files = {
        "own": "0::/job/step\n",
        "job/step/memory.max": "max\n",
        "job/memory.max": f"{4 * GB}\n",
    }
    for name, text in {**files, "job/memory.stat": f"anon {GB}\nfile {2 * GB}\nshmem 0\n"}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "own")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_what_can_never_fit_is_refused_and_the_rest_waits():
    with pytest.raises(InputError, match=r"4\.0 GB in all") as refusal:
        memory.require_memory(5 * GB, "It")
    assert not isinstance(refusal.value, UnavailableError)
    with pytest.raises(UnavailableError, match=r"3\.0 GB free"):
        memory.require_memory(3.5 * GB, "It")


def test_a_reservation_holds_until_its_work_ends_or_its_process_dies():
    with memory.reserving(2 * GB, "The first"), pytest.raises(UnavailableError):
        memory.require_memory(2 * GB, "The second")
    code = "import simulation.memory as m\nwith m.reserving(1e9, ''): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1) as other:
        other.stdout.readline()
        assert memory.free_bytes() == pytest.approx(2 * GB, rel=0.01)
        other.kill()
    assert memory.free_bytes() == 3 * GB
