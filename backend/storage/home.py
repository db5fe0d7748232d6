"""The folder that holds everything a lab stores."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

import platformdirs
from filelock import FileLock


def chosen(environment: Mapping[str, str], working_folder: Path) -> Path:
    """The home of a process."""
    if named := environment.get("OPTOSCRIBE_HOME"):
        return (working_folder / Path(named).expanduser()).resolve()
    return platformdirs.user_data_path("optoscribe")


def open_home() -> Path:
    """Create it, readable by its owner alone, if need be."""
    home = chosen(os.environ, Path())
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def lock(home: Path, name: str) -> FileLock:
    """A lock between processes, which dies with its holder."""
    return FileLock(home / "locks" / name)


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    with lock(home, "secret_key"):
        path.touch(mode=0o600)
        if not path.stat().st_size:
            path.write_text(secrets.token_urlsafe(50))
        if not (key := path.read_bytes().decode(errors="replace")).strip().isprintable() or (
            "\N{REPLACEMENT CHARACTER}" in key
        ):
            raise ValueError(f"{path} is damaged. Delete it, and people need only log in again.")
        return key


def private_file(path: Path) -> Path:
    """Create a file that other users cannot read, even in a home that they can enter."""
    if not path.exists():
        path.touch(mode=0o600)
    return path
