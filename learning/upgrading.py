"""Rewriting, once, the pairs that an earlier release stored."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np

from learning.datasets import Split
from simulation import storage


def upgrade_chunk(path: Path) -> None:
    """Release 0.1.0 named no split, and trained on every pair. It can be repeated."""
    with storage.reading(path), ZipFile(path) as archive:
        if "split.npy" in archive.namelist():
            return
        arrays = storage.load_arrays(path)
        split = np.full(len(arrays["patterns"]), Split.TRAINING, np.uint8)
    storage.save_arrays(path, {**arrays, "split": split})
