"""Rows whose arrays live in a file."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.db import models

from simulation import storage


class WithArrays(models.Model):
    #: Relative to the home folder, so that the folder can move.
    file = models.CharField(max_length=200)

    class Meta:
        abstract = True

    @property
    def path(self) -> Path:
        return Path(settings.HOME, self.file)

    def load(self, *names: str) -> dict[str, np.ndarray]:
        return storage.load_arrays(self.path, *names)

    def array(self, name: str) -> np.ndarray:
        return self.load(name)[name]


@contextmanager
def new_file(folder: str, **arrays: Any) -> Iterator[str]:
    """Store arrays for the row that the block creates. If the block fails, they are removed."""
    name = f"{folder}/{uuid.uuid4().hex}.npz"
    path = Path(settings.HOME, name)
    storage.save_arrays(path, arrays)
    try:
        yield name
    except BaseException:
        path.unlink()
        raise


@contextmanager
def incoming() -> Iterator[Path]:
    """A folder for a new row's files. It vanishes unless `adopt` takes it."""
    with tempfile.TemporaryDirectory(dir=settings.INCOMING) as temporary:
        (folder := Path(temporary, "files")).mkdir()
        yield folder


def adopt(draft: Path, path: Path) -> None:
    """Call it in the transaction that creates the row of the file or folder."""
    storage.remove(path)  # no row owns it, so a killed run left it
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.rename(path)
