"""The errors that every interface shows to its user word for word."""

from pathlib import Path


class InputError(ValueError):
    """Something the user supplied cannot be used. The message says what, and what to do."""


class EngineError(RuntimeError):
    """An engine could not finish. The message says why."""


class UnavailableError(InputError):
    """Memory, disk space or the cluster is lacking for now. A job waits for it."""


class DamagedError(InputError):
    """A stored file is missing, or is not as it was written."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path, self.fault = path, "damaged" if path.exists() else "missing"
        self.finding = f"The stored file {path.parent.name}/{path.name} is {self.fault}."

    def __str__(self) -> str:
        return f"{self.finding} The command `optoscribe checkdata` says what can be done."
