"""Showing the progress of a command."""

import sys
import time


class Progress:
    """Reports each stage on standard error, and then every few seconds."""

    def __init__(self) -> None:
        self._stage, self._shown = "", 0.0

    def __call__(self, stage: str, fraction: float) -> None:
        if stage != self._stage or time.monotonic() - self._shown > 5:
            self._stage, self._shown = stage, time.monotonic()
            print(f"{fraction:4.0%} {stage}", file=sys.stderr)
