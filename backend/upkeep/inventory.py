"""Every file that the rows stand for, and whether it is as it was written."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Model, QuerySet

from backend.datasets.models import Dataset, Origin
from backend.decoders.models import DecoderRow
from backend.experiments.models import Pattern, Result
from backend.jobs.models import Status
from backend.setups.models import CORTICES, SetupRow
from backend.targets.models import Target
from backend.vision import models as vision
from learning import tensor_files
from learning.datasets import CHUNK, chunk_path
from simulation import storage
from simulation.errors import DamagedError

#: What a home holds besides its database.
STORED = ("secret_key", CORTICES, "setups", "targets", "patterns", "experiments")
_FROM_BACKUP = "Copy it from a backup, or remove what it belongs to."
_SPARE = "It holds no result. Delete it, and work that needs it makes it again."


class Hole(NamedTuple):
    #: Within the home.
    name: str
    fault: str
    what: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.name} is {self.fault}: {self.what}. {self.remedy}"


def files_in(path: Path) -> Iterator[Path]:
    """Without drafts, or what vanishes meanwhile."""
    if path.name.startswith(".draft-"):
        return
    with suppress(FileNotFoundError):
        if path.is_dir():
            for inside in sorted(path.iterdir()):
                yield from files_in(inside)
        elif path.exists():
            yield path


def damage_at(path: Path) -> list[DamagedError]:
    """Of an .npz, a file of weights, or a cortex's folder."""
    from simulation import setups

    if not path.suffix and (storage.is_sealed(path) or path.parent.name == CORTICES):
        return list(storage.damage_in_folder(path))
    readers: dict[str, Callable[[Path], object]] = {
        ".npz": storage.load_arrays,
        ".safetensors": tensor_files.load,
        "": setups.Setup.open,
    }
    try:
        readers[path.suffix](path)
    except DamagedError as error:
        return [error]
    return []


def _chunks(folder: Path, count: int) -> list[Path]:
    return [chunk_path(folder, index) for index in range(count)]


def _expected(alias: str) -> Iterator[tuple[Path, str, SetupRow | None]]:
    """Each path, what it is, and the setup whose preparation may make it again."""

    def rows(model: type[Model], *related: str) -> QuerySet[Any]:
        found: QuerySet[Any] = model._base_manager.using(alias).order_by("pk")
        return found.select_related(*related) if related else found

    for setup in rows(SetupRow):
        for folder in setup.built_folders:
            yield folder, f"the cortex of {setup}", None if setup.mozaik_model else setup
        if setup.has_own_light and not setup.mozaik_model:
            yield setup.light_path, f"the light table of {setup}", setup
        if setup.has_reference:
            yield setup.reference_path, f"the controls of {setup}", setup
    for row in rows(DecoderRow, "setup").filter(lost=False):
        yield row.path, f"decoder {row}", row.setup if row.is_prepared else None
    for row in rows(Dataset, "setup", "job"):
        maker = row.setup if row.origin == Origin.CALIBRATION else None
        paths = _chunks(row.folder / "pictures", ceil(row.recipe.get("pictures", 0) / CHUNK))
        paths += _chunks(row.folder, ceil(row.pairs / CHUNK) * (row.status == Status.DONE))
        yield from ((path, f"part of dataset {row}", maker) for path in paths)
    for row in rows(Target, "setup").iterator():
        yield row.path, f"target {row.pk}", None if row.owner_id else row.setup
    for row in rows(Pattern, "decoder__setup").iterator():
        yield row.path, f"pattern {row.pk}", row.decoder and row.decoder.setup
    for row in rows(Result, "entry").defer("scores", "target_scores").iterator():
        yield row.path, f"a trial or control of experiment {row.entry.experiment_id}", None
    for row in rows(vision.Percept):
        yield row.path, f"the picture of percept {row.pk}", None
    for row in rows(vision.RecordingRow, "setup").exclude(layout=None):
        for path in (row.folder / "layout.npz", *_chunks(row.folder, row.layout["trials"])):
            yield path, f"part of recording {row}", None
    for model in (vision.EncoderRow, vision.PathwayRow):
        for row in rows(model, "setup").filter(job__status=Status.DONE):
            yield row.path, f"{model._meta.verbose_name} {row}", None


def find_holes(alias: str, root: Path, report: Callable[[str, float], None]) -> list[Hole]:
    """Check the files under `root`, a home or a backup, against the rows of a database."""
    wanted: dict[Path, tuple[str, str]] = {}
    for path, what, maker in _expected(alias):
        remedy = f"Run `optoscribe prepare --setup {maker}`." if maker else _FROM_BACKUP
        wanted[root / path.relative_to(settings.HOME)] = what, remedy
    found = (path for name in STORED for path in files_in(root / name))
    spare = [p for p in found if p.suffix in (".npz", ".safetensors") and p not in wanted]
    holes = []
    for done, path in enumerate(paths := [*wanted, *spare]):
        report("Checking the files", done / len(paths))
        holes += [
            Hole(
                error.path.relative_to(root).as_posix(),
                error.fault,
                *wanted.get(path, ("a checkpoint, or part of unfinished work", _SPARE)),
            )
            for error in damage_at(path)
            if path in wanted or path.exists()
        ]
    return holes


def complaint(holes: list[Hole], outcome: str) -> str:
    count = "1 file is" if len(holes) == 1 else f"{len(holes):,} files are"
    return "\n".join([f"{outcome} {count} damaged or missing:", *map(str, holes)])
