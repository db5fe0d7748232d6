"""What a user may say about a file, for the API, the upload dialog and the `convert` command."""

from typing import Any

from rest_framework import serializers

from backend.web.schema import WithNumbers
from readers.cell_maps import ABSENT, SURFACES
from readers.geometry import ORIGINS
from readers.stacks import PARTS
from readers.tables.columns import ROLES
from readers.tables.extent import GAPS
from readers.tables.labels import LABELS
from readers.tables.layouts import LAYOUTS
from readers.tables.numbers import DECIMALS
from readers.units import TIME_UNITS, UM_PER
from simulation.maps import MAX_RATE_HZ

MAX_SEEN_TRIALS = 32


def _optional(kind: Any, label: str, about: str, **more: Any) -> Any:
    return kind(label=label, help_text=about, required=False, allow_null=True, **more)


def _one_of(choices: Any, label: str, about: str) -> Any:
    return _optional(serializers.ChoiceField, label, about, choices=list(choices))


def _text(label: str, about: str) -> Any:
    return _optional(serializers.CharField, label, about, max_length=2000)


def _count(label: str, about: str) -> Any:
    return _optional(serializers.IntegerField, label, about, min_value=0)


def _number(label: str, about: str, low: float, high: float) -> Any:
    return _optional(serializers.FloatField, label, about, min_value=low, max_value=high)


_UNITS = {
    "hz": "Hz per bin",
    "hz-per-cell": "Hz per cell",
    "counts": "Spikes per bin",
    "thesis": "The thesis's log scale",
    "arbitrary": "Arbitrary",
}


class ChoicesSerializer(WithNumbers):
    """The fields of `Choices`."""

    variable = _text("Variable", "Which of the file's variables, or of a workbook's sheets.")
    mask = _text("Mask", "A variable that is 0 where nothing was measured.")
    layout = _one_of(LAYOUTS.items(), "The table is", "What its rows and columns are.")
    range = _text("Cells", "The corners of a table's data, such as B2:K11.")
    roles = _text("Roles", f"For each column from A, with commas between: {', '.join(ROLES)}.")
    gaps = _one_of(GAPS, "Empty lines", "Keep them as unmeasured, or close them up.")
    decimal = _one_of(DECIMALS, "Decimal mark", "Whether 1,234 is a little over 1, with comma.")
    labels = _one_of(LABELS, "Labels", "Whether a table's first row and column are labels.")
    axes = _text("Axes", "The order of time (t), planes (z), channels (c), rows (y), columns (x).")
    origin = _one_of(ORIGINS, "First value at", "The corner where the first value lies.")
    index = _count("Frame", "Of a stack, from 0.")
    last_index = _count("Mean up to frame", "The last frame to average.")
    plane = _count("Plane", "Of a stack with several, from 0.")
    channel = _count("Channel", "Of a stack with several, from 0.")
    part = _one_of(PARTS, "Of complex values", "What to take of them.")
    orientation_deg = _number("Orientation, °", "Whose response a complex map gives.", -360, 360)
    population = _text("Population", "Whose spikes make the map.")
    quality = _text("Clusters", "Phy's label for those to map, such as good.")
    absent = _one_of(ABSENT, "Cells not in the file", "What a cell with only a position was.")
    time_unit = _one_of(TIME_UNITS, "Times in", "The unit of the spike times.")
    sampling_hz = _number("Samples a second", "For times that count samples.", 1, 1e9)
    surface = _one_of(SURFACES, "Surface", "Which two of three coordinates lie in the surface.")
    position_unit = _one_of(UM_PER, "Positions in", "The unit of positions and coordinates.")
    start_ms = _number("Start, ms", "When the counting of spikes starts.", -1e15, 1e15)
    duration_ms = _number("Duration, ms", "For how long spikes are counted.", 0.001, 1e15)
    units = _one_of(_UNITS.items(), "Units", "What the values are.")
    peak_rate_hz = _number(
        "Peak rate, Hz", "Rescale, so that this is the highest.", 1e-6, MAX_RATE_HZ
    )
    negatives = _one_of(("zero", "shift"), "Negative values", "Set them to 0, or shift all up.")
    missing = _one_of(("mask", "zero"), "Unmeasured bins", "Leave them out, or want 0 Hz there.")
    pixel_um = _number("µm per pixel", "By default, the map fills the setup's.", 0.01, 10_000)
    x_um = _number("Centre x, µm", "Where its middle lies, right of the array's.", -1e5, 1e5)
    y_um = _number("Centre y, µm", "Where its middle lies, above the array's.", -1e5, 1e5)
