import signal
import threading
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from backend.jobs.supervisor import Supervisor
from backend.management.base import StoreCommand


class Command(StoreCommand):
    help = "Run more workers for a site until Ctrl-C, on any machine with its database and home."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--lanes",
            nargs="+",
            choices=settings.LANES,
            default=settings.LANES,
            help="a worker for each; name a lane twice for two",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        with Supervisor(options["lanes"]):
            stopping.wait()
