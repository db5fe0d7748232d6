"""A backup is a folder: the rows in an SQLite file, the home's files, and a list of both."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone

from backend import RELEASE
from backend.decoders.models import Training
from backend.setups.models import SetupRow
from backend.storage import home
from backend.upkeep import rows
from backend.upkeep.inventory import STORED, Hole, files_in, find_holes
from backend.vision.models import EncoderRow, PathwayRow, RecordingRow
from simulation import storage
from simulation.errors import InputError

Report = Callable[[str, float], None]
_LIST, _ROWS = "backup.json", "rows.sqlite3"
#: Folders that are named by an id. One without its row would be taken for the next row's.
_NUMBERED: dict[str, Any] = {
    "setups/*": SetupRow,
    "setups/*/checkpoints/training-*": Training,
    "setups/*/recordings/*": RecordingRow,
    "setups/*/encoders/*": EncoderRow,
    "setups/*/pathways/*": PathwayRow,
}


def _newer_than(alias: str) -> set[Path]:
    newer = set()
    for pattern, model in _NUMBERED.items():
        ids = {str(pk) for pk in model.objects.using(alias).values_list("pk", flat=True)}
        newer |= {
            path for path in settings.HOME.glob(pattern) if path.name.split("-")[-1] not in ids
        }
    return newer


def _stored() -> Iterator[Path]:
    return (path for name in STORED for path in files_in(settings.HOME / name))


def _name(path: Path) -> str:
    return path.relative_to(settings.HOME).as_posix()


def _copy(name: str, source: Path, target: Path, *, linked: bool = False) -> None:
    (copy := target / name).parent.mkdir(parents=True, exist_ok=True)
    if linked:
        with suppress(OSError):  # not every file system has links
            return copy.hardlink_to(source / name)
    shutil.copyfile(source / name, copy)


def _write_list(folder: Path, names: Iterable[str]) -> None:
    paths = {name: folder / name for name in (_ROWS, *names)}
    listed = {
        "format_version": storage.FORMAT_VERSION,
        "release": RELEASE,
        "files": {name: path.stat().st_size for name, path in paths.items()},
        "checksums": {name: storage.file_checksum(path) for name, path in paths.items()},
    }
    (folder / _LIST).write_text(json.dumps(listed, indent=0), encoding="utf-8")


def back_up(folder: Path, report: Report) -> list[Hole]:
    """Return what the copy lacks. The lab is left as it is, whichever release stored it.

    The rows are read first. A file is stored before its row, so each has its files by then.
    """
    if folder.exists() or folder.resolve().is_relative_to(settings.HOME):
        raise InputError(f"Name a folder that does not exist yet, outside {settings.HOME}.")
    rows.require_sound()
    with home.lock(settings.HOME, "purge"), storage.replacing(folder) as draft:
        draft.mkdir(mode=0o700)
        report("Copying the database", 0)
        rows.snapshot(draft / _ROWS)
        with rows.migrated_copy(draft / _ROWS) as alias:
            found, names = list(_stored()), []
            newer = _newer_than(alias)
            for done, path in enumerate(path for path in found if newer.isdisjoint(path.parents)):
                report("Copying the files", done / len(found))
                with suppress(FileNotFoundError):  # the checkpoint of work that has just ended
                    _copy(_name(path), settings.HOME, draft)
                    names.append(_name(path))
            _write_list(draft, names)
            return find_holes(alias, draft, report)


def keep_way_back() -> Path:
    """A backup inside the home. Files are never changed in place, so links to them will do."""
    folder = settings.HOME / "before-upgrade" / f"{timezone.now():%Y-%m-%d-%H%M%S}"
    with storage.replacing(folder) as draft:
        draft.mkdir(mode=0o700)
        rows.snapshot(draft / _ROWS)
        for name in (names := [*map(_name, _stored())]):
            _copy(name, settings.HOME, draft, linked=True)
        _write_list(draft, names)
    return folder


def _listed(folder: Path) -> dict[str, bool]:
    """Whether each file is as it was when the backup was made."""
    try:
        listed = json.loads((folder / _LIST).read_bytes())
        storage.check_version(listed["format_version"], folder)
        sizes = {**listed["files"], _ROWS: listed["files"][_ROWS]}
        sums = dict(listed.get("checksums", {}))
    except (OSError, KeyError, TypeError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{folder} is not a folder that `backup` made, or {_LIST} is damaged."
        ) from error
    for name in sizes.keys() - {_ROWS}:
        if name.split("/")[0] not in STORED or ".." in Path(name).parts:
            raise InputError(f"The backup is damaged: {_LIST} names {name}, which is not a lab's.")
    return {
        name: (path := folder / name).is_file()
        and path.stat().st_size == size
        and (name not in sums or sums[name] == storage.file_checksum(path))
        for name, size in sizes.items()
    }


def restore(folder: Path, report: Report) -> list[Hole]:
    """Return what is lacking. All else is restored.

    The rows come last and at once, so one that was interrupted can simply be repeated.
    """
    is_whole = _listed(folder)
    if not is_whole.pop(_ROWS):
        raise InputError(f"The backup is damaged: {_ROWS} is missing, or has changed.")
    if {*map(_name, _stored())} - {*is_whole, "secret_key"} or rows.holds_lab(DEFAULT_DB_ALIAS):
        raise InputError(
            "This home or its database holds a lab already. Set OPTOSCRIBE_HOME to a new folder, "
            "and any DATABASE_URL to an empty database."
        )
    rows.migrate(DEFAULT_DB_ALIAS)
    with rows.migrated_copy(folder / _ROWS) as alias:
        for done, name in enumerate(name for name, whole in is_whole.items() if whole):
            report("Copying the files", done / len(is_whole))
            _copy(name, folder, settings.HOME)
        os.sync()
        report("Copying the database", 1)
        rows.copy_rows(alias, DEFAULT_DB_ALIAS)
    changed = {
        name: Hole(name, "damaged", "the backup's copy has changed", "It was left out.")
        for name, whole in is_whole.items()
        if not whole
    }
    holes = {hole.name: hole for hole in find_holes(DEFAULT_DB_ALIAS, settings.HOME, report)}
    return list((changed | holes).values())
