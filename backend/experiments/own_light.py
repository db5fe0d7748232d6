"""A member's own light, as the pattern of an experiment."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
from rest_framework import serializers

from backend.web.schema import Shape
from simulation.light import MAX_DURATION_MS, Light, Timing
from simulation.spec import SetupSpec

#: A page shows a film in this many frames at most. Where it can, it keeps them to 50 ms.
_MOST_SHOWN_FRAMES, _LONGEST_SHOWN_MS = 600, 50
#: Of the frames in which one pattern's activity is shown.
USUAL_FRAME_MS = 10


def _optional(kind: Any, about: str, **bounds: float) -> Any:
    return kind(default=None, allow_null=True, help_text=about, **bounds)


class TimingSerializer(Shape):
    """With none of these, the light is one pattern, shown as the setup's flash."""

    frame_ms = _optional(serializers.FloatField, "Of each frame of a film.", min_value=1)
    duration_ms = _optional(
        serializers.IntegerField, "Of one pattern.", min_value=1, max_value=MAX_DURATION_MS
    )
    pulse_hz = _optional(serializers.FloatField, "The rate of a pulse train.")
    pulse_ms = _optional(
        serializers.IntegerField, "Its pulses' width.", min_value=1, max_value=MAX_DURATION_MS
    )


class OwnLightSerializer(Shape):
    name = serializers.CharField()
    description = serializers.CharField()
    flash = serializers.BooleanField(help_text="Whether it is one pattern under the setup's flash.")
    frames = serializers.IntegerField()
    colours = serializers.IntegerField(default=1)
    frame_ms = serializers.FloatField()
    duration_ms = serializers.IntegerField()
    pulse_hz = serializers.FloatField(allow_null=True, source="timing.pulse_hz")
    pulse_ms = serializers.IntegerField(allow_null=True, source="timing.pulse_ms")


def _in_words(light: Light, timing: Timing, spec: SetupSpec) -> str:
    if timing == Timing():
        return f"One pattern, flashed from {spec.light_on_ms} to {spec.light_off_ms} ms."
    frames = len(light.drives)
    what = f"{frames:,} frames of {light.frame_ms:.4g} ms" if frames > 1 else "One pattern"
    train = (
        f", in pulses of {timing.pulse_ms} ms at {timing.pulse_hz:g} Hz" if timing.pulse_hz else ""
    )
    return f"{what}, for {light.duration_ms / 1000:g} s{train}."


def described(name: str, light: Light, timing: Timing, spec: SetupSpec) -> dict[str, Any]:
    """What a pattern's row knows of it, so that lists and pages need not open its file."""
    frame_ms = timing.frame_ms or USUAL_FRAME_MS
    shown_ms = frame_ms / math.ceil(frame_ms / _LONGEST_SHOWN_MS)
    shown_ms *= math.ceil(light.duration_ms / shown_ms / _MOST_SHOWN_FRAMES)
    return {
        "name": name,
        "description": _in_words(light, timing, spec),
        "flash": light.is_flash(spec),
        "frames": len(light.drives),
        "colours": light.drives.shape[1],
        "frame_ms": frame_ms,
        "duration_ms": light.duration_ms,
        "shown_frame_ms": shown_ms,
        "timing": asdict(timing),
    }


def stored_arrays(light: Light) -> dict[str, np.ndarray]:
    """Its one pattern is the mean of its frames, in whichever colour is brighter at each LED."""
    whole = {"drives": light.drives} if math.prod(light.drives.shape[:2]) > 1 else {}
    return {"pattern": light.drives.mean(0, float).max(0).astype(np.float32), **whole}
