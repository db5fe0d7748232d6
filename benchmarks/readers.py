"""Reading large tables into a map, against pandas merely parsing the same file."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import median_ms, print_table
from readers.choices import Choices
from readers.contents import NamedFile
from readers.reading import Upload, read_upload
from simulation.spec import PRESETS

_CELLS = 10_000


def _row(
    name: str, table: pd.DataFrame, folder: Path, sep: str = ",", decimal: str = "."
) -> list[str]:
    table.to_csv(path := folder / "table.csv", sep=sep, decimal=decimal, index=False)
    positions = NamedFile.at(folder / "positions.csv")
    upload = Upload([NamedFile.at(path)], PRESETS["small"], Choices(), positions)
    assert (outcome := read_upload(upload)).values is not None, outcome.problem
    ours = median_ms(read_upload, [upload] * 3)
    theirs = median_ms(partial(pd.read_csv, sep=sep, decimal=decimal), [path] * 3)
    return [name, f"{ours / 1000:.2f}", f"{theirs / 1000:.2f}", f"{ours / theirs:.1f}"]


def main() -> None:
    rng, count = np.random.default_rng(0), 10**6
    x_um, y_um = rng.uniform(-1200, 1200, (2, _CELLS)).round(1)
    cell, time_ms = rng.integers(_CELLS, size=count), rng.uniform(0, 20_000, count).round(3)
    spikes = pd.DataFrame({"cell": cell, "time_ms": time_ms})
    wider = spikes.assign(trial=rng.integers(5, size=count), population="L23E")
    pixels = pd.DataFrame(rng.uniform(0, 30, (1000, 1000)).round(3)).add_prefix("c")
    with tempfile.TemporaryDirectory() as temporary:
        positions = pd.DataFrame({"id": range(_CELLS), "x_um": x_um, "y_um": y_um})
        positions.to_csv((folder := Path(temporary)) / "positions.csv", index=False)
        rows = [
            _row("A million spikes", spikes, folder),
            _row("With semicolons and decimal commas", spikes, folder, ";", ","),
            _row("With trials and populations", wider, folder),
            _row("A map of 1,000 x 1,000", pixels, folder),
        ]
    print_table(["Table", "To a map, s", "pandas.read_csv, s", "Ratio"], rows)


if __name__ == "__main__":
    main()
