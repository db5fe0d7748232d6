from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.contrib.auth.models import User
from django.core.management import CommandParser

from backend.accounts.membership import after_reset
from backend.management.base import StoreCommand


class Command(StoreCommand, changepassword.Command):
    help = "Set a member's password, lift any lock-out, and end their logins and tokens."
    requires_migrations_checks = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, **options: Any) -> str:
        super().handle(*args, database="default", **options)
        after_reset(User.objects.get(username=options["username"]))
        return "The password is changed, and their earlier logins and tokens have ended."
