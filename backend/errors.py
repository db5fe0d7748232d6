"""Sound requests that cannot be met as things stand."""

from collections.abc import Sequence

from readers.choices import Option
from simulation.errors import InputError


class ConflictError(InputError):
    """The request is sound, but cannot be met as things stand."""

    #: What else could be asked for.
    options: Sequence[Option] = ()


class NotReadyError(ConflictError):
    """What it needs is still being prepared."""
