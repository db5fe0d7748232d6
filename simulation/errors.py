"""The errors that every interface shows to its user word for word."""


class InputError(ValueError):
    """Something the user supplied cannot be used. The message says what, and what to do."""


class EngineError(RuntimeError):
    """An engine could not finish. The message says why."""


class UnavailableError(InputError):
    """Memory, disk space or the cluster is lacking for now. A job waits for it."""
