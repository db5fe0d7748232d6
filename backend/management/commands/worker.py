import os
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connection

from backend.jobs import queue
from backend.jobs.supervisor import exit_with_parent
from backend.jobs.worker import Worker
from backend.management.base import StoreCommand
from backend.setups import runtime


class Command(StoreCommand):
    help = "Run one lane's jobs until standard input closes. `serve` starts these."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("lane", choices=settings.LANES)
        parser.add_argument("--name", required=True)

    def handle(self, *args: Any, **options: Any) -> None:
        lane, urgent = options["lane"], options["lane"] == "verification"
        exit_with_parent(partial(queue.release, options["name"]))
        if hasattr(os, "nice"):  # pages come first
            os.nice(8 if urgent else 19)
        if urgent:
            runtime.preload_in_background()
        # Keep the connection between polls. The web process, with its many threads, must not.
        if connection.vendor == "sqlite":  # PostgreSQL has a pool
            connection.settings_dict["CONN_MAX_AGE"] = None
        Worker(lane, options["name"]).run(poll_s=0.04 if urgent else 0.3)
