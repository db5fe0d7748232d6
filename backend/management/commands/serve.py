import os
import socket
from typing import Any

import psutil
from django.conf import settings
from django.core.management import CommandError, CommandParser
from django.db import connection

from backend.accounts.membership import invite_first_administrator
from backend.fitting.preparation import complete_earlier_setups, start_preparing
from backend.jobs.supervisor import Supervisor
from backend.management.base import StoreCommand
from backend.mozaik.checkup import queue_checkup
from backend.setups import runtime
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.storage.keeping import KEPT
from backend.web.serving import web_server
from simulation.cluster.setting import configured

_EVERY_ADDRESS = ("0.0.0.0", "::")  # noqa: S104


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Cannot listen on {host}, port {port}: {error}. Try another --port."
        ) from error
    # Connections inherit this. Without it, each answer on a kept-alive connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _names(host: str) -> list[str]:
    """What a browser may call a site that listens on `host`. Links use the first."""
    names = [host]
    if host in _EVERY_ADDRESS:
        own = (each for interface in psutil.net_if_addrs().values() for each in interface)
        families = (socket.AF_INET, socket.AF_INET6)
        # In a container, loopback is the one name that a browser outside it can reach.
        names = ["127.0.0.1" if host == _EVERY_ADDRESS[0] else "::1", socket.gethostname()]
        names += [each.address for each in own if each.family in families]
    return [f"[{name}]" if ":" in name else name for name in names]


class Command(StoreCommand):
    help = "Run the site and its workers until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument(
            "--port",
            type=int,
            default=os.environ.get("PORT") or 8000,
            help="default: $PORT or 8000",
        )
        parser.add_argument(
            "--setup", default=DEFAULT_SETUP, help="the setup to prepare in the background"
        )

        parser.add_argument("--processes", type=int, default=1, help="that answer; default: 1")
        parser.add_argument("--workers", type=int, default=1, help="in each lane; default: 1")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["processes"] < 1 or options["workers"] < 0:
            raise CommandError("--processes must be 1 or more, and --workers 0 or more.")
        configured()  # a bad setting is refused now, and not by each page
        listener = _listen(options["host"], options["port"])
        names = _names(options["host"])
        settings.ALLOWED_HOSTS += names
        os.environ["OPTOSCRIBE_ALLOWED_HOSTS"] = ",".join(settings.ALLOWED_HOSTS)
        site = settings.PUBLIC_URL or f"http://{names[0]}:{listener.getsockname()[1]}"
        if not SetupRow.objects.filter(name=options["setup"]).exclude(KEPT).exists():
            start_preparing(SetupRow.named(options["setup"]), None)
        complete_earlier_setups()
        queue_checkup()

        server, others = web_server(), [listener.fileno()] * (options["processes"] - 1)
        with Supervisor(settings.LANES * options["workers"], others):
            self.stdout.write(f"Optoscribe is at {site}/ and keeps its data in {settings.HOME}")
            if link := invite_first_administrator():
                self.stdout.write(
                    f"Create the administrator at this one-time link:\n\n  {site}{link}\n"
                )
            if options["host"] in _EVERY_ADDRESS and not settings.PUBLIC_URL:
                self.stdout.write(
                    f"From elsewhere, put this machine's name in place of {names[0]}."
                )
            self.stdout.write("Ctrl-C stops it. Unfinished jobs resume at the next start.")
            self.stdout.flush()
            connection.close()
            runtime.preload_in_background()
            server.run([listener])
