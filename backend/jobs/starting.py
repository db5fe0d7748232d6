"""Starting a process at less cost."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Imports make many objects and little garbage, so the collector only slows them down."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
