"""What the LEDs show: a film of drives from 0 to 1. The flash is one way to make one."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from simulation.errors import InputError
from simulation.maps import check_shares
from simulation.spec import SetupSpec

#: Of one film, whether it is shown on the LEDs or to the eye.
MAX_DURATION_MS = 60_000
#: In place of a frame's number, while the LEDs are off.
DARK = -1


def check_duration(frame_ms: float, frames: int) -> None:
    if not (frame_ms >= 1 and frame_ms * frames < MAX_DURATION_MS + 0.5):
        raise InputError(
            f"A frame must last 1 ms or more, and a film {MAX_DURATION_MS // 1000} s at most."
        )


@dataclass(frozen=True, eq=False)
class Light:
    """The LEDs change on whole milliseconds, so a frame starts on the one nearest to its time."""

    #: Held as (frame, colour, row, column). One pattern, or a stack of one colour, will do.
    drives: np.ndarray
    frame_ms: float
    #: Whether the LEDs are on, in each millisecond. By default they always are.
    gate: np.ndarray | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        drives = np.asarray(self.drives)
        if drives.ndim not in (2, 3, 4) or not drives.size or drives.dtype.kind not in "biuf":
            raise InputError(
                "Light is numbers shaped (row, column), (frame, row, column) or (frame, colour, "
                f"row, column), but this is {drives.dtype} shaped {drives.shape}."
            )
        colours = drives.shape[1] if drives.ndim == 4 else 1
        drives = drives.reshape(-1, colours, *drives.shape[-2:])
        check_duration(self.frame_ms, len(drives))
        check_shares(drives, "The LEDs' drives")
        object.__setattr__(self, "drives", drives.astype(np.float32, copy=False))

    @classmethod
    def flash(cls, pattern: np.ndarray, spec: SetupSpec) -> Light:
        """One pattern under a setup's timing."""
        return cls(pattern, spec.trial_ms, gate=_flash_gate(spec))

    @classmethod
    def held(cls, pattern: np.ndarray, spec: SetupSpec) -> Light:
        """One pattern, shaped (row, column) or (colour, row, column), for a whole trial."""
        if np.ndim(pattern) not in (2, 3):
            raise InputError(
                "A pattern is shaped (row, column) or (colour, row, column), but this is "
                f"{np.shape(pattern)}."
            )
        (light := cls(np.asarray(pattern)[None], spec.trial_ms)).check(spec)
        return light

    def pulsed(self, rate_hz: float, width_ms: float) -> Light:
        """The same, but on only during a train of pulses that starts with it."""
        if not (width_ms >= 1 and width_ms % 1 == 0):
            raise InputError(f"A pulse lasts a whole number of milliseconds, not {width_ms:g}.")
        if not 0 < rate_hz <= 1000 / (width_ms + 1):
            raise InputError(
                f"Pulses of {width_ms:g} ms can come at up to {1000 / (width_ms + 1):.4g} Hz, "
                f"which leaves 1 ms between them. The rate cannot be {rate_hz:g} Hz."
            )
        ms = np.arange(self.duration_ms)
        pulses = np.arange(math.ceil(self.duration_ms * rate_hz / 1000))
        onsets_ms = np.floor(pulses * 1000 / rate_hz + 0.5)
        latest_ms = onsets_ms[np.searchsorted(onsets_ms, ms, "right") - 1]
        return replace(self, gate=ms - latest_ms < width_ms)

    @property
    def duration_ms(self) -> int:
        return round(self.frame_ms * len(self.drives))

    @cached_property
    def frames(self) -> np.ndarray:
        """The frame that is shown in each millisecond, or `DARK`."""
        frames = ((np.arange(self.duration_ms) + 0.5) / self.frame_ms).astype(np.int64)
        frames = np.minimum(frames, len(self.drives) - 1)
        return frames if self.gate is None else np.where(self.gate, frames, DARK)

    def mean_drives(self, start_ms: int = 0, stop_ms: int | None = None) -> np.ndarray:
        """Over that time, shaped (colour, row, column)."""
        shown = self.frames[start_ms:stop_ms]
        if not len(lit := shown[shown != DARK]):
            return np.zeros(self.drives.shape[1:], np.float32)
        shares = (np.bincount(lit - lit[0]) / len(shown)).astype(np.float32)
        return np.asarray(np.tensordot(shares, self.drives[lit[0] : lit[-1] + 1], 1))

    def is_flash(self, spec: SetupSpec) -> bool:
        lit = self.frames != DARK
        return len(self.drives) == 1 and np.array_equal(lit, _flash_gate(spec))

    @property
    def pattern(self) -> np.ndarray:
        """Of a light that has one frame and one colour, as a flash has."""
        ((pattern,),) = self.drives
        return np.asarray(pattern)

    def check(self, spec: SetupSpec) -> None:
        """Say why that setup's prosthesis cannot show it. A colour that it lacks stays dark."""
        spec.leds.check_shape(self.drives[0, 0], "patterns")
        if (colours := self.drives.shape[1]) > len(spec.opsins):
            raise InputError(
                f"This light has {colours} colours, but the setup's LEDs have "
                f"{'one' if len(spec.opsins) == 1 else 'two'}."
            )


def _flash_gate(spec: SetupSpec) -> np.ndarray:
    ms = np.arange(spec.trial_ms)
    return (ms >= spec.light_on_ms) & (ms < spec.light_off_ms)


@dataclass(frozen=True)
class Timing:
    """How a user's drives are shown. With nothing set, they are one pattern, as the flash."""

    frame_ms: float | None = None
    #: For how long one pattern is shown.
    duration_ms: int | None = None
    pulse_hz: float | None = None
    pulse_ms: int | None = None

    def light(self, drives: np.ndarray, spec: SetupSpec) -> Light:
        light = self._shaped(Light(drives, 1).drives, spec)
        light.check(spec)
        if self.pulse_hz is None and self.pulse_ms is None:
            return light
        if self.pulse_hz is None or self.pulse_ms is None:
            raise InputError("A pulse train needs both its rate and the width of its pulses.")
        return light.pulsed(self.pulse_hz, self.pulse_ms)

    def _shaped(self, drives: np.ndarray, spec: SetupSpec) -> Light:
        if len(drives) > 1:
            if self.frame_ms is None or self.duration_ms is not None:
                raise InputError(
                    f"This is a film of {len(drives):,} frames. Give the length of one frame, and "
                    "no duration."
                )
            return Light(drives, self.frame_ms)
        if self == Timing():
            return Light.flash(drives, spec)
        if (duration_ms := self.frame_ms if self.duration_ms is None else self.duration_ms) is None:
            raise InputError("A pulse train of one pattern needs a duration.")
        check_duration(duration_ms if self.frame_ms is None else self.frame_ms, 1)
        return Light(drives, duration_ms)
