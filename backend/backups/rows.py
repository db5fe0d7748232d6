"""Copying all rows between the site's database and an SQLite file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import connections, transaction
from django.db.models import Model

from backend.commands import migrate
from backend.jobs.models import Job, Status

_ALIAS = "backup"


@contextmanager
def attached(path: Path) -> Iterator[str]:
    """The alias of an SQLite file, which is brought up to this release's tables."""
    options = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections.settings[_ALIAS] = connections.configure_settings(options)["default"]
    try:
        migrate(_ALIAS)
        yield _ALIAS
    finally:
        connections[_ALIAS].close()
        del connections[_ALIAS], connections.settings[_ALIAS]


def _models() -> list[type[Model]]:
    """Logins and the queue's tasks are left out: they are made again."""
    found = apps.get_models(include_auto_created=True)
    return [User, *(each for each in found if each._meta.app_config.name.startswith("backend."))]


@contextmanager
def _one_moment(alias: str) -> Iterator[None]:
    """Reads within it see the same state, and keep no writer waiting."""
    with (source := connections[alias]).cursor() as cursor:
        cursor.execute(
            "BEGIN" if source.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
        )
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def copy_rows(source: str, target: str) -> None:
    """All or none. A job that was running is queued."""
    with _one_moment(source), transaction.atomic(target), connections[target].cursor() as cursor:
        for model in _models():
            for row in model._base_manager.using(source).iterator():
                row.save_base(raw=True, force_insert=True, using=target)
        for statement in connections[target].ops.sequence_reset_sql(no_style(), _models()):
            cursor.execute(statement)
        running = Job.objects.using(target).filter(status=Status.RUNNING)
        running.update(status=Status.QUEUED, remaining_s=None)
