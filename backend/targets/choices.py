"""What a user may say about a file, and how they are asked when the file does not say it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict

from simulation.errors import InputError

#: What the highest value of a file that holds no rates stands for, unless the user says.
DEFAULT_PEAK_HZ = 25.0
MS_PER = {"s": 1000.0, "ms": 1.0, "us": 0.001}
UM_PER = {"um": 1.0, "mm": 1000.0}


@dataclass(frozen=True)
class Choices:
    """None leaves a choice to the file. `ChoicesSerializer` says what each means."""

    variable: str | None = None
    labels: str | None = None
    axes: str | None = None
    origin: str | None = None
    index: int | None = None
    last_index: int | None = None
    population: str | None = None
    time_unit: str | None = None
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

    def settle(self, name: str, default: Any = None) -> Any:
        """The user's choice, or else the default."""
        given = getattr(self.asked, name)
        self.choices[name] = default if given is None else given
        return self.choices[name]
