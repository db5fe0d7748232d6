"""The table of django-tasks, without which releases up to 0.4.0 cannot open their own backup."""

from django.db import connections
from django.db.migrations.recorder import MigrationRecorder

_APP = "django_tasks_database"
_TABLE = f"""CREATE TABLE {_APP}_dbtaskresult (
    id char(32) NOT NULL PRIMARY KEY, args_kwargs text NOT NULL, priority integer NOT NULL,
    task_path text NOT NULL, queue_name varchar(32) NOT NULL, backend_name varchar(32) NOT NULL,
    run_after datetime NOT NULL, enqueued_at datetime NOT NULL, finished_at datetime NULL,
    started_at datetime NULL, return_value text NULL, exception_class_path text NOT NULL,
    traceback text NOT NULL, worker_ids text NOT NULL, status varchar(10) NOT NULL
)"""


def carry_over(source: str, target: str) -> None:
    """Give an SQLite copy the table, empty, if its source has it."""
    applied = MigrationRecorder(connections[source]).applied_migrations()
    if names := [name for app, name in applied if app == _APP]:
        with connections[target].cursor() as cursor:
            cursor.execute(_TABLE)
        for name in names:
            MigrationRecorder(connections[target]).record_applied(_APP, name)
