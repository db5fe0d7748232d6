"""Files that are written whole, then renamed, and that carry a format version."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from simulation.errors import InputError

FORMAT_VERSION = 1


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{path.name} was written by a newer Optoscribe. Upgrade to open it.")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path for a file or a folder, which becomes `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        for file in draft.rglob("*") if draft.is_dir() else [draft]:
            if not file.is_dir():
                _flush(file)
        draft.replace(path)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def discard_drafts(folder: Path) -> None:
    """Remove what killed writers left. The caller must be the only one writing to `folder`."""
    for draft in folder.glob(".draft-*"):
        remove(draft)


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write an .npz. NumPy's own level of compression would take a fifth as long as a trial."""
    with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in {"format_version": FORMAT_VERSION, **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def load_arrays(path: Path, *names: str) -> dict[str, np.ndarray]:
    """Read the named arrays of a file from `save_arrays`, or all of them."""
    with np.load(path) as archive:
        check_version(int(archive["format_version"]), path)
        return {name: archive[name] for name in names or set(archive) - {"format_version"}}


def save_folder(path: Path, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Store arrays so that `load_folder` can memory-map them."""
    with replacing(path) as draft:
        draft.mkdir()
        for name, array in arrays.items():
            np.save(draft / f"{name}.npy", array)
        text = json.dumps({"format_version": FORMAT_VERSION, **description}, indent=1)
        (draft / "description.json").write_text(text, encoding="utf-8")


def load_folder(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    description = json.loads((path / "description.json").read_bytes())
    check_version(description.pop("format_version"), path)
    arrays = {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in path.glob("*.npy")}
    return description, arrays
