"""NEST's lists of spikes, of which it writes one for each thread."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from readers.choices import Reading
from readers.contents import NamedFile, SpikeTimes, StoredArray
from readers.tables.layouts import read_sheet
from readers.tables.numbers import CellKind
from readers.tables.sheets import read_text
from simulation.errors import InputError

ENDINGS = (".dat", ".gdf")


def _part(file: NamedFile, reading: Reading) -> SpikeTimes | StoredArray | None:
    """None for a thread whose cells were silent."""
    sheet = read_text(file.path, reading)
    if not (sheet.kinds == CellKind.NUMBER).any():
        return None
    spikes = read_sheet(sheet, reading, "list" if sheet.lengths[-1] < 4 else None)
    if isinstance(spikes, StoredArray):  # other programs use this ending too
        return spikes
    if not isinstance(spikes, SpikeTimes):
        raise InputError("This is not a list of spikes, with a sender and a time on each line.")
    return replace(spikes, time_unit=spikes.time_unit or "ms", is_dealt=True)


def _joined(parts: Sequence[SpikeTimes]) -> SpikeTimes:
    ids, cell = np.unique(np.concatenate([part.ids for part in parts]), return_inverse=True)
    is_plain = all(part.trial is None and part.populations is None for part in parts)
    if len(ids) < len(cell) or len({part.time_unit for part in parts}) > 1 or not is_plain:
        raise InputError(
            "These files are not the threads of one recording: a cell is in two of them, or their "
            "columns differ."
        )
    firsts = np.cumsum([0, *(len(part.ids) for part in parts[:-1])])
    return replace(
        parts[0],
        ids=ids,
        cell=cell[np.concatenate([p.cell + first for p, first in zip(parts, firsts, strict=True)])],
        time=np.concatenate([part.time for part in parts]),
        positions=None,
        notes=(f"It joins {len(parts)} files.", *dict.fromkeys(n for p in parts for n in p.notes)),
    )


def read_nest(files: Sequence[NamedFile], reading: Reading) -> SpikeTimes | StoredArray:
    if other := next((file for file in files if file.ending not in ENDINGS), None):
        raise InputError(
            f"{other.name} cannot be read with other files. Only NEST's .dat or .gdf files go "
            "together, and Kilosort's."
        )
    parts: list[SpikeTimes] = []
    for file in files:
        try:
            if isinstance(part := _part(file, reading), StoredArray):
                if len(files) == 1:
                    return part
                raise InputError("This is a map, so give it alone.")
            parts += filter(None, [part])
        except InputError as error:
            error.args = (f"{file.name}: {error}" if len(files) > 1 else str(error),)
            raise
    if not parts:
        raise InputError("No spikes were recorded: there is nothing below the headings.")
    if len(files) > 1:
        reading.choices.pop("range", None)
    return _joined(parts) if len(parts) > 1 else parts[0]
