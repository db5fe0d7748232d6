"""The way back to Optoscribe."""

import json
import os
import shutil
import signal
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parents[1]


class RefusalError(Exception):
    """Its message is for the user, word for word."""


class Channel:
    def __init__(self) -> None:
        self.request = json.loads((FOLDER / "request.json").read_bytes())
        self._answers = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)  # whatever Mozaik prints goes to the log
        # NEST holds the GIL for minutes, so only another process can notice being abandoned.
        if os.fork() == 0:
            self._answers.close()
            os.read(0, 1)
            shutil.rmtree(FOLDER, ignore_errors=True)
            os.killpg(0, signal.SIGKILL)

    def say(self, **message: Any) -> None:
        print(json.dumps(message), file=self._answers)
