"""Where Mozaik is, and what `doctor` last found there. It imports nothing heavy."""

import hashlib
import os
import shutil
from pathlib import Path

import platformdirs

from simulation import storage
from simulation.cluster import setting
from simulation.errors import EngineError

VARIABLE = "OPTOSCRIBE_MOZAIK_PYTHON"


def is_configured() -> bool:
    return bool(os.environ.get(VARIABLE))


def interpreter() -> str:
    if not is_configured():
        raise EngineError(f"To use Mozaik, set {VARIABLE} to the Python of its installation.")
    if (found := shutil.which(Path(os.environ[VARIABLE]).expanduser())) is None:
        raise EngineError(f"{VARIABLE} is {os.environ[VARIABLE]}, which is not a program.")
    return str(Path(found).absolute())  # not resolved, since a link is what makes it a venv


def _verdict_path() -> Path:
    """It is a fact about this machine, so it is kept in its cache."""
    where = os.environ.get(VARIABLE, "") + os.environ.get(setting.VARIABLE, "")
    name = hashlib.sha256(where.encode()).hexdigest()[:16]
    return platformdirs.user_cache_path("optoscribe") / f"mozaik-{name}"


def record_verdict(*, works: bool) -> None:
    if works:
        with storage.replacing(_verdict_path()) as draft:
            draft.touch()
    else:
        _verdict_path().unlink(missing_ok=True)


def obstacle() -> str:
    try:
        interpreter()
    except EngineError as error:
        return str(error)
    return ""


def is_known_to_work() -> bool:
    return is_configured() and _verdict_path().exists()
