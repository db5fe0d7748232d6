"""Running our driver in Mozaik's interpreter."""

import json
import os
import queue
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import psutil

from simulation.engines.base import Check, carry_on
from simulation.errors import EngineError
from simulation.mozaik.installation import interpreter

_OURS = "Optoscribe: "  # starts our own lines in the log
_PACKAGE = "optoscribe_driver"
#: Ours would lead Mozaik's interpreter to the wrong packages.
_WITHHELD = ("PYTHONHOME", "PYTHONPATH", "VIRTUAL_ENV")


def _end_tree(process: subprocess.Popen[bytes]) -> None:
    """Its group, and whatever has left the group, as MPI's daemons do."""
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


class Driver:
    """One run. Write its arrays into `folder`, then read `messages`. It all ends with the block."""

    def __init__(self, log: Path | None = None) -> None:
        self._stack = ExitStack()
        temporary = tempfile.TemporaryDirectory(
            prefix="optoscribe-mozaik-", ignore_cleanup_errors=True
        )
        self.folder = Path(self._stack.enter_context(temporary))
        self._log = log or self.folder / "log"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _start(self) -> subprocess.Popen[bytes]:
        shutil.copytree(Path(__file__).with_name("driver"), self.folder / _PACKAGE)
        self._log.parent.mkdir(parents=True, exist_ok=True)
        environment = {name: value for name, value in os.environ.items() if name not in _WITHHELD}
        environment |= {"PYTHONPATH": str(self.folder), "PYNEST_QUIET": "1", "MPLBACKEND": "agg"}
        try:
            process = subprocess.Popen(
                [interpreter(), "-u", "-m", _PACKAGE],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stack.enter_context(self._log.open("ab")),
                bufsize=0,
                cwd=self.folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise EngineError(f"Mozaik's interpreter cannot be started: {error}") from error
        self._stack.enter_context(process)
        self._stack.callback(_end_tree, process)
        return process

    def note(self, line: str) -> None:
        with self._log.open("a", encoding="utf-8") as log:
            print(_OURS + line, file=log)

    def _crash(self, status: int) -> EngineError:
        how = (
            "was killed, perhaps for lack of memory"
            if status == -9
            else f"stopped with status {status}"
        )
        lines = self._log.read_text(errors="replace").splitlines()
        last = [line for line in lines if line.strip() and not line.startswith(_OURS)][-1:]
        return EngineError(f"Mozaik {how} before it had finished. {' '.join(last)[:600]}".strip())

    def messages(self, request: dict[str, Any], check: Check = carry_on) -> Iterator[Any]:
        """Raises unless the driver says that it is done."""
        (self.folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
        process, lines = self._start(), queue.SimpleQueue[bytes]()

        def listen() -> None:
            with suppress(ValueError, OSError):  # the pipe is closed
                for line in process.stdout or ():
                    lines.put(line)

        threading.Thread(target=listen, daemon=True).start()
        while True:
            check()
            status = process.poll()
            try:
                line = lines.get(timeout=0.5)
            except queue.Empty:
                if status is not None:
                    raise self._crash(status) from None
                continue
            # A wrapper around the interpreter may print before the driver takes over.
            message = json.loads(line) if line.startswith(b'{"') else {}
            if "error" in message:
                raise EngineError(message["error"])
            if "done" in message:
                return
            yield message
