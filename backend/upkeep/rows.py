"""Copying all rows between the site's database and an SQLite file, and migrating either."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps as present_apps
from django.apps.registry import Apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from backend.jobs.models import Status
from backend.storage.files import incoming
from backend.upkeep import old_queue
from simulation.errors import InputError

_ALIAS = "backup"


def _our_labels() -> set[str]:
    return {app.label for app in present_apps.get_app_configs() if app.name.startswith("backend.")}


def _applied(alias: str) -> list[Migration]:
    """In the order in which they were."""
    executor = MigrationExecutor(connections[alias])
    loader, ours = executor.loader, _our_labels()
    if any(
        key[0] in ours and key not in loader.disk_migrations for key in loader.applied_migrations
    ):
        raise InputError("This lab was stored by a newer Optoscribe. Upgrade to open it.")
    every = executor.migration_plan(loader.graph.leaf_nodes(), clean_start=True)
    return [each for each, _ in every if (each.app_label, each.name) in loader.applied_migrations]


def is_behind(alias: str) -> bool:
    return len(_applied(alias)) < len(MigrationExecutor(None).loader.graph.nodes)


def holds_lab(alias: str) -> bool:
    """Under any release's tables."""
    with connections[alias].cursor() as cursor:
        for table in {"auth_user", "setups_setup"} & {
            *connections[alias].introspection.table_names()
        }:
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")  # noqa: S608
            if cursor.fetchone():
                return True
    return False


def require_sound() -> None:
    """PostgreSQL looks after its own pages."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA integrity_check(1)")
            if (verdict := cursor.fetchone()[0]) != "ok":
                raise InputError(f"optoscribe.sqlite3 is damaged: {verdict}. Restore a backup.")
    if not holds_lab(DEFAULT_DB_ALIAS):
        raise InputError("The database holds no lab. Check OPTOSCRIBE_HOME and DATABASE_URL.")


def migrate(alias: str) -> None:
    if is_behind(alias):
        call_command("migrate", database=alias, verbosity=0, skip_checks=True)


@contextmanager
def _attached(path: Path) -> Iterator[str]:
    options = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections.settings[_ALIAS] = connections.configure_settings(options)["default"]
    try:
        yield _ALIAS
    finally:
        connections[_ALIAS].close()
        del connections[_ALIAS], connections.settings[_ALIAS]


@contextmanager
def migrated_copy(path: Path) -> Iterator[str]:
    """The alias of a copy of an SQLite file, under this release's tables."""
    with incoming() as folder, _attached(Path(shutil.copy(path, folder))) as alias:
        migrate(alias)
        yield alias


@contextmanager
def as_now() -> Iterator[str]:
    """The alias of the site's rows under this release's tables. The site's own are left alone."""
    if not is_behind(DEFAULT_DB_ALIAS):
        yield DEFAULT_DB_ALIAS
        return
    with incoming() as folder:
        snapshot(folder / "rows")
        with migrated_copy(folder / "rows") as alias:
            yield alias


def _models(apps: Apps) -> list[type[Model]]:
    """Logins are left out: they are made again."""
    found, ours = apps.get_models(include_auto_created=True), _our_labels()
    return [apps.get_model("auth.User"), *(each for each in found if each._meta.app_label in ours)]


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


def copy_rows(source: str, target: str, apps: Apps = present_apps) -> None:
    """All or none. A job that was running is queued."""
    with _one_moment(source), transaction.atomic(target), connections[target].cursor() as cursor:
        for model in (models := _models(apps)):
            for row in model._base_manager.using(source).iterator():
                row.save_base(raw=True, force_insert=True, using=target)
        for statement in connections[target].ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
        jobs = apps.get_model("jobs.Job")._base_manager.using(target)
        jobs.filter(status=Status.RUNNING).update(status=Status.QUEUED, remaining_s=None)


def snapshot(path: Path) -> None:
    """Write the site's rows to a new SQLite file, under the tables that they have now."""
    plan = [(each, False) for each in _applied(DEFAULT_DB_ALIAS)]
    with _attached(path) as alias:
        state = MigrationExecutor(connections[alias]).migrate([], plan)
        copy_rows(DEFAULT_DB_ALIAS, alias, state.apps)
        old_queue.carry_over(DEFAULT_DB_ALIAS, alias)
