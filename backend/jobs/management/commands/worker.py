import os
import sys
import threading
from typing import Any

from django.conf import settings
from django.core.management import CommandParser, call_command
from django.db import connection

from backend.commands import StoreCommand
from backend.setups import runtime


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


class Command(StoreCommand):
    help = "Run one lane's jobs until standard input closes. `serve` starts these."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("lane", choices=settings.LANES)
        parser.add_argument("--name", required=True)

    def handle(self, *args: Any, **options: Any) -> None:
        lane, urgent = options["lane"], options["lane"] == "verification"
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        if urgent:
            runtime.preload_in_background()
        elif hasattr(os, "nice"):
            os.nice(15)
        # Keep the connection between polls. The web process, with its many threads, must not.
        connection.settings_dict["CONN_MAX_AGE"] = None
        call_command(
            "db_worker",
            queue_name=lane,
            worker_id=options["name"],
            interval=0.04 if urgent else 0.3,
            startup_delay=False,
            reload=False,
            verbosity=0,
        )
