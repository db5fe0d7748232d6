"""Files that are written whole, then renamed, carry a format version, and are checked when read."""

import errno
import hashlib
import io
import json
import mmap
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import xxhash

from simulation.errors import DamagedError, InputError

FORMAT_VERSION = 3
_DESCRIPTION, _CHECKSUMS = "description.json", "checksums.json"


def checksum(parts: Iterable[Any]) -> str:
    """Of some buffers. It is as quick as reading them, and guards against accidents alone."""
    digest = xxhash.xxh3_64()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def fingerprint(text: str, arrays: Mapping[str, np.ndarray]) -> str:
    """It tells one stored thing from any other."""
    digest = hashlib.sha256(text.encode())
    for array in arrays.values():
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        if not path.stat().st_size:
            return checksum([])
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            return checksum([mapped])


def stamp(path: Path) -> tuple[tuple[int, int, int], ...]:
    """It changes with a file, or with any in a folder, so what was opened can be opened anew."""
    with reading(path):
        facts = [file.stat() for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
    return tuple((each.st_ino, each.st_size, each.st_mtime_ns) for each in facts)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """On a damaged file, the libraries that parse it raise errors of nearly every type."""
    try:
        yield
    except InputError, MemoryError, PermissionError:
        raise
    except Exception as error:
        if getattr(error, "errno", None) in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
            raise
        raise DamagedError(path) from error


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
    with reading(path), ZipFile(path) as archive:

        def read(name: str) -> np.ndarray:
            # A ZIP checks a member only once all of it has been read.
            return np.asarray(np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy"))))

        check_version(int(read("format_version")), path)
        stored = (name.removesuffix(".npy") for name in archive.namelist())
        return {name: read(name) for name in names or stored if name != "format_version"}


def save_folder(path: Path, description: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Store arrays so that `load_folder` can memory-map them."""
    with replacing(path) as draft:
        draft.mkdir()
        for name, array in arrays.items():
            np.save(draft / f"{name}.npy", array)
        text = json.dumps({"format_version": FORMAT_VERSION, **description}, indent=1)
        (draft / _DESCRIPTION).write_text(text, encoding="utf-8")
        seal_folder(draft)


def seal_folder(path: Path) -> None:
    """Record the checksum of each file as it is now."""
    sums = {file.name: file_checksum(file) for file in (path / _DESCRIPTION, *path.glob("*.npy"))}
    with replacing(path / _CHECKSUMS) as draft:
        draft.write_text(json.dumps(sums, indent=1), encoding="utf-8")


def is_sealed(path: Path) -> bool:
    return (path / _CHECKSUMS).exists()


def damage_in_folder(path: Path) -> Iterator[DamagedError]:
    """One for each file that is not as it was sealed."""
    try:
        with reading(path / _CHECKSUMS):
            sums = dict(json.loads((path / _CHECKSUMS).read_bytes()))
    except DamagedError as error:
        yield error
        return
    for name, expected in sums.items():
        if not (path / name).is_file() or file_checksum(path / name) != expected:
            yield DamagedError(path / name)


def load_folder(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if is_sealed(path) and (damage := next(damage_in_folder(path), None)):
        raise damage
    with reading(path):
        description = json.loads((path / _DESCRIPTION).read_bytes())
        check_version(description.pop("format_version"), path)
        files = path.glob("*.npy")
        return description, {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in files}
