"""What a user may say about a file, and how they are asked when the file does not say it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict

from simulation.errors import InputError

#: What the highest value of a file that holds no rates stands for, unless the user says.
DEFAULT_PEAK_HZ = 25.0
_MOST_NAMED = 12


@dataclass(frozen=True)
class Choices:
    """None leaves a choice to the file. `ChoicesSerializer` says what each means."""

    variable: str | None = None
    mask: str | None = None
    layout: str | None = None
    range: str | None = None
    roles: str | None = None
    labels: str | None = None
    gaps: str | None = None
    decimal: str | None = None
    axes: str | None = None
    origin: str | None = None
    index: int | None = None
    last_index: int | None = None
    plane: int | None = None
    channel: int | None = None
    part: str | None = None
    orientation_deg: float | None = None
    population: str | None = None
    quality: str | None = None
    absent: str | None = None
    time_unit: str | None = None
    sampling_hz: float | None = None
    surface: str | None = None
    position_unit: str | None = None
    start_ms: float | None = None
    duration_ms: float | None = None
    units: str | None = None
    peak_rate_hz: float | None = None
    negatives: str | None = None
    missing: str | None = None
    pixel_um: float | None = None
    x_um: float | None = None
    y_um: float | None = None


def listed(names: Iterable[object], separator: str = ", ") -> str:
    """The first few."""
    named = [str(name)[:120] for name in names]
    more = [f"{len(named) - _MOST_NAMED:,} more"] if len(named) > _MOST_NAMED else []
    return separator.join(named[:_MOST_NAMED] + more)


def left_out(what: str, names: Iterable[object], separator: str = ", ") -> tuple[str, ...]:
    """A note, if there are any."""
    return (f"{what} left out: {said}.",) if (said := listed(names, separator)) else ()


class Option(TypedDict):
    label: str
    #: What to send, to take this option.
    choices: dict[str, Any]


def option(label: str, **choices: Any) -> Option:
    return {"label": label, "choices": choices}


class QuestionError(InputError):
    """The file can be read in several ways."""

    def __init__(self, message: str, options: Iterable[Option] = ()) -> None:
        super().__init__(message)
        self.options = list(options)


class Reading:
    """An account of how a file is being read, which stands even if the reading stops half way."""

    def __init__(self, asked: Choices) -> None:
        self.asked = asked
        #: The name and description of everything that the file holds.
        self.variables: dict[str, str] = {}
        #: The choices that bear on this file. One that is None is still open.
        self.choices: dict[str, Any] = {}
        #: Everything that was done to the file's values, in words.
        self.notes: list[str] = []
        #: The edges of a table, and how its cells were taken.
        self.table: dict[str, Any] | None = None

    def settle(self, name: str, default: Any = None) -> Any:
        """The user's choice, or else the default."""
        given = getattr(self.asked, name)
        self.choices[name] = default if given is None else given
        return self.choices[name]

    def note_idle_choices(self) -> None:
        given = (name for name, value in vars(self.asked).items() if value is not None)
        if idle := [f"`{name}`" for name in given if name not in self.choices]:
            self.notes.append(f"These choices had no bearing on it: {', '.join(idle)}.")
