"""What the commands share."""

from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.upkeep.upgrading import upgrade
from simulation import storage
from simulation.errors import EngineError, InputError


def _check_home() -> None:
    """Files are named by their rows' ids, so another database would take them for its own."""
    is_built = SetupRow.objects.exclude(fingerprint="").exists()
    has_files = any(any(settings.HOME.glob(pattern)) for pattern in ("setups/*/*", "targets/*"))
    if (is_built and not has_files) or (has_files and not SetupRow.objects.exists()):
        raise InputError(
            f"The files in {settings.HOME} and the database are not of the same lab. Check "
            "OPTOSCRIBE_HOME and DATABASE_URL. To change the database, use `backup` and `restore`."
        )


class StoreCommand(BaseCommand):
    """A command that needs no running server, and that reports bad input in one line."""

    requires_system_checks = ()
    #: Whether the lab is first brought up to this release.
    upgrades = True
    suppressed_base_arguments = {  # noqa: RUF012
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.upgrades:
                upgrade()
                _check_home()
            return super().execute(*args, **options)
        except (InputError, EngineError, OSError) as error:
            raise CommandError(str(error)) from error
        except DatabaseError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None


def _trial_count(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise ArgumentTypeError("must be 1 or more")
    return int(text)


def add_trial_options(parser: CommandParser) -> None:
    """Those of every command that simulates."""
    parser.add_argument("--setup", default=DEFAULT_SETUP)
    parser.add_argument("--trials", type=_trial_count, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, required=True, help="the .npz to write")


@contextmanager
def output_file(path: Path) -> Iterator[IO[bytes]]:
    """Open it before the work, so that a bad path fails at once. It appears only when whole."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give --out the name of one.")
    with storage.replacing(path.resolve()) as draft, draft.open("wb") as file:
        yield file
