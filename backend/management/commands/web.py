import socket
from typing import Any

from django.core.management import CommandParser

from backend.jobs.supervisor import exit_with_parent
from backend.management.base import StoreCommand
from backend.setups import runtime
from backend.web.serving import web_server


class Command(StoreCommand):
    help = "Answer on an inherited socket until standard input closes. `serve` starts these."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("socket", type=int)
        parser.add_argument("--name")

    def handle(self, *args: Any, **options: Any) -> None:
        exit_with_parent()
        server = web_server()
        runtime.preload_in_background()
        server.run([socket.socket(fileno=options["socket"])])
