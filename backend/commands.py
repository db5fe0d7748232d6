"""What the commands share."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from backend import home
from simulation import storage
from simulation.errors import EngineError, InputError


def migrate() -> None:
    with home.lock(settings.HOME, "migrate"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


class StoreCommand(BaseCommand):
    """A command that needs no running server, and that reports bad input in one line."""

    requires_system_checks = ()
    suppressed_base_arguments = {  # noqa: RUF012
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            migrate()
            return super().execute(*args, **options)
        except (InputError, EngineError, OSError) as error:
            raise CommandError(str(error)) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None


class Progress:
    """Reports each stage on standard error, and then every few seconds."""

    def __init__(self) -> None:
        self._stage, self._shown = "", 0.0

    def __call__(self, stage: str, fraction: float) -> None:
        if stage != self._stage or time.monotonic() - self._shown > 5:
            self._stage, self._shown = stage, time.monotonic()
            print(f"{fraction:4.0%} {stage}", file=sys.stderr)


@contextmanager
def output_file(path: Path) -> Iterator[IO[bytes]]:
    """Open it before the work, so that a bad path fails at once. It appears only when whole."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give --out the name of one.")
    with storage.replacing(path.resolve()) as draft, draft.open("wb") as file:
        yield file
