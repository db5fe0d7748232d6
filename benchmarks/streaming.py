"""Memory and time to import and train on a dataset of the thesis's size, and of a tenth of it.

The arrays are random numbers of the thesis's shapes. They need 8 GB of disk for a while.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from benchmarks.site import start

_PAIRS = 4915, 49_150


def write_arrays(folder: Path, pairs: int) -> list[Path]:
    rng, paths = np.random.default_rng(0), [folder / "stimuli.npy", folder / "activity.npy"]
    for path, side, step in zip(paths, (110, 112), (1 / 8, 1000 / 150), strict=True):
        header = {"descr": "<f4", "fortran_order": False, "shape": (pairs, 1, side, side)}
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for _ in range(pairs):
                file.write((step * rng.integers(8, size=(side, side))).astype("<f4").data)
    return paths


def cost(home: Path, *arguments: object) -> str:
    started = time.perf_counter()
    _, status, usage = os.wait4(start(home, *arguments).pid, 0)
    assert status == 0
    return f"{usage.ru_maxrss / 1e6:.3f} GB, {time.perf_counter() - started:.0f} s"


def main() -> None:
    rows = []
    for pairs in _PAIRS:
        with tempfile.TemporaryDirectory() as temporary:
            home, arrays = Path(temporary, "home"), write_arrays(Path(temporary), pairs)
            training = ("--kind", "cnn-v1", "--datasets", "d", "--epochs", 1, "--batch-size", 32)
            imported = cost(home, "importdataset", "d", *arrays)
            rows.append([f"{pairs:,}", imported, cost(home, "train", "t", *training)])
    print_table(["Pairs", "`importdataset`", "`train`"], rows)


if __name__ == "__main__":
    main()
