"""What can be shown to the eye. Black is 0, the grey of a blank screen 0.5, and white 1."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simulation.errors import InputError
from simulation.light import MAX_DURATION_MS, check_duration
from simulation.maps import Grid, check_shares
from simulation.memory import require_memory

#: The retina looks once in this time.
FRAME_MS = 7
_GRATING_PIXEL_DEG = 0.05


def check_pictures(pictures: np.ndarray) -> np.ndarray:
    return check_shares(pictures, "Pictures")


@dataclass(frozen=True, eq=False)
class Film:
    """Centred on the field, with grey around it. A picture is a film of one frame."""

    frames: np.ndarray  # (frame, row, column)
    frame_ms: float
    pixel_deg: float

    def __post_init__(self) -> None:
        check_duration(self.frame_ms, len(self.frames))
        check_pictures(self.frames)

    @classmethod
    def covering(cls, frames: np.ndarray, frame_ms: float, field_deg: float) -> Film:
        """One picture or a stack, whose shorter side spans the field."""
        rows, columns = frames.shape[-2:]
        return cls(frames.reshape(-1, rows, columns), frame_ms, field_deg / min(rows, columns))

    @property
    def duration_ms(self) -> int:
        return round(self.frame_ms * len(self.frames))

    def frames_at(self, times_ms: np.ndarray) -> list[int]:
        """For those of the ascending times that lie within it."""
        places = times_ms[times_ms < self.duration_ms] / self.frame_ms + 1e-6
        return list(np.minimum(places, len(self.frames) - 1).astype(int).tolist())

    @cached_property
    def signature(self) -> np.ndarray:
        """Stands for it in the key of a trial's noise."""
        digest = hashlib.blake2b(f"{self.frame_ms:g}/{self.pixel_deg:g}".encode(), digest_size=16)
        for frame in self.frames:
            digest.update(frame.astype("<f4").tobytes())
        return np.frombuffer(digest.digest(), np.uint8)


@dataclass(frozen=True)
class Grating:
    """A drifting sine. The defaults are those of the model's authors."""

    #: Of the stripes, anticlockwise from horizontal, as the cortex's orientation map has it.
    orientation_deg: float
    cycles_per_degree: float = 0.8
    drift_hz: float = 2.0
    contrast: float = 1.0

    def film(self, duration_ms: int, side_deg: float) -> Film:
        if not (0 <= self.contrast <= 1 and 0 <= self.cycles_per_degree <= 5):
            raise InputError("A grating has a contrast of 0 to 1, and 0 to 5 cycles per degree.")
        if not (1 <= duration_ms <= MAX_DURATION_MS and math.isfinite(self.orientation_deg)):
            raise InputError(f"A grating needs an orientation, and 1 to {MAX_DURATION_MS} ms.")
        require_memory(
            16 * duration_ms / FRAME_MS * (side_deg / _GRATING_PIXEL_DEG) ** 2, "This grating"
        )
        x_deg, y_deg = Grid(
            math.ceil(side_deg / _GRATING_PIXEL_DEG), _GRATING_PIXEL_DEG
        ).centres_um()
        angle, count = math.radians(self.orientation_deg), math.ceil(duration_ms / FRAME_MS)
        cycles = self.cycles_per_degree * (y_deg * math.cos(angle) - x_deg * math.sin(angle))
        drifted = self.drift_hz * np.arange(count, dtype=np.float32) * duration_ms / count / 1000
        frames = np.cos(2 * math.pi * (cycles.astype(np.float32) - drifted[:, None, None]))
        return Film(0.5 + self.contrast / 2 * frames, duration_ms / count, _GRATING_PIXEL_DEG)


#: What the eye is shown for one trial: a grating, or a picture that covers its field.
type Scene = Grating | np.ndarray
