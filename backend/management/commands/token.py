from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import CommandError, CommandParser

from backend.accounts.models import ApiToken
from backend.management.base import StoreCommand


class Command(StoreCommand):
    help = "Print a new API token for a user. Earlier tokens stay valid."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user")
        parser.add_argument(
            "--create", action="store_true", help="create the user, with no password, if need be"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["user"]
        user = User.objects.filter(username=name).first()
        if user is None:
            if not options["create"]:
                raise CommandError(f"There is no user named {name!r}. Add --create to make one.")
            user = User(username=name)
            user.set_unusable_password()
            try:
                user.full_clean()
            except ValidationError as error:
                raise CommandError(" ".join(error.messages)) from error
            user.save()
        if not user.is_active:
            raise CommandError(f"{name} is deactivated. An administrator can reactivate them.")
        self.stdout.write(ApiToken.issue(user=user, name="Command line"))
