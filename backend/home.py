"""The folder that holds everything a lab stores."""

import os
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock


def open_home() -> Path:
    """Create it, readable by its owner alone, if need be."""
    chosen = os.environ.get("OPTOSCRIBE_HOME")
    home = (
        Path(chosen).expanduser().resolve() if chosen else platformdirs.user_data_path("optoscribe")
    )
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def lock(home: Path, name: str) -> FileLock:
    """A lock between processes, which dies with its holder."""
    return FileLock(home / "locks" / name)


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    with lock(home, "secret_key"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def private_file(path: Path) -> Path:
    """Create a file that other users cannot read, even in a home that they can enter."""
    if not path.exists():
        path.touch(mode=0o600)
    return path
