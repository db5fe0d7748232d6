"""A backup is a folder: the rows in an SQLite file, the home's files, and a list of both."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import DEFAULT_DB_ALIAS

from backend import RELEASE, home
from backend.backups.rows import attached, copy_rows
from backend.decoders.models import Training
from backend.setups.models import Setup
from backend.stored import incoming
from backend.vision.models import Encoder, Pathway, Recording
from simulation import storage
from simulation.errors import InputError

Report = Callable[[str, float], None]
_LIST, _ROWS = "backup.json", "rows.sqlite3"
_STORED = ("secret_key", "setups", "targets", "patterns", "experiments")
#: Folders that are named by an id. One without its row would be taken for the next row's.
_NUMBERED: dict[str, Any] = {
    "setups/*": Setup,
    "setups/*/checkpoints/training-*": Training,
    "setups/*/recordings/*": Recording,
    "setups/*/encoders/*": Encoder,
    "setups/*/pathways/*": Pathway,
}


def _newer_than(alias: str) -> set[Path]:
    newer = set()
    for pattern, model in _NUMBERED.items():
        ids = {str(pk) for pk in model.objects.using(alias).values_list("pk", flat=True)}
        newer |= {
            path for path in settings.HOME.glob(pattern) if path.name.split("-")[-1] not in ids
        }
    return newer


def _files(path: Path) -> Iterator[Path]:
    if path.name.startswith(".draft-"):
        return
    with suppress(FileNotFoundError):
        if path.is_dir():
            for inside in sorted(path.iterdir()):
                yield from _files(inside)
        else:
            yield path


def _copy(name: str, source: Path, target: Path) -> int:
    (copy := target / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source / name, copy)
    return copy.stat().st_size


def back_up(folder: Path, report: Report) -> None:
    """The rows are read first. A file is stored before its row, so each has its files by then."""
    if folder.exists() or folder.resolve().is_relative_to(settings.HOME):
        raise InputError(f"Name a folder that does not exist yet, outside {settings.HOME}.")
    with home.lock(settings.HOME, "purge"), storage.replacing(folder) as draft:
        draft.mkdir(mode=0o700)
        report("Copying the database", 0)
        with attached(draft / _ROWS) as alias:
            copy_rows(DEFAULT_DB_ALIAS, alias)
            found = [path for name in _STORED for path in _files(settings.HOME / name)]
            newer = _newer_than(alias)
        sizes = {_ROWS: (draft / _ROWS).stat().st_size}
        for done, path in enumerate(path for path in found if newer.isdisjoint(path.parents)):
            report("Copying the files", done / len(found))
            name = path.relative_to(settings.HOME).as_posix()
            with suppress(FileNotFoundError):  # the checkpoint of work that has just ended
                sizes[name] = _copy(name, settings.HOME, draft)
        listed = {"format_version": storage.FORMAT_VERSION, "release": RELEASE, "files": sizes}
        (draft / _LIST).write_text(json.dumps(listed, indent=0), encoding="utf-8")


def _listed(folder: Path) -> list[str]:
    try:
        listed = json.loads((folder / _LIST).read_bytes())
        storage.check_version(listed["format_version"], folder)
        sizes = {**listed["files"], _ROWS: listed["files"][_ROWS]}
    except (OSError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{folder} is not a folder that `backup` made.") from error
    for name, size in sizes.items():
        is_ours = name == _ROWS or (name.split("/")[0] in _STORED and ".." not in Path(name).parts)
        if not (is_ours and (path := folder / name).is_file() and path.stat().st_size == size):
            raise InputError(f"The backup is damaged: {name} is missing, or has changed.")
    return [name for name in sizes if name != _ROWS]


def restore(folder: Path, report: Report) -> None:
    """The rows come last and at once, so one that was interrupted can simply be repeated."""
    names = _listed(folder)
    present = (path for name in _STORED for path in _files(settings.HOME / name) if path.exists())
    others = {path.relative_to(settings.HOME).as_posix() for path in present} - {
        *names,
        "secret_key",
    }
    if others or User.objects.exists() or Setup.objects.exists():
        raise InputError(
            "This home or its database holds a lab already. Set OPTOSCRIBE_HOME to a new folder, "
            "and any DATABASE_URL to an empty database."
        )
    with incoming() as draft:
        _copy(_ROWS, folder, draft)
        with attached(draft / _ROWS) as alias:
            for done, name in enumerate(names):
                report("Copying the files", done / len(names))
                _copy(name, folder, settings.HOME)
            os.sync()
            report("Copying the database", 1)
            copy_rows(alias, DEFAULT_DB_ALIAS)
