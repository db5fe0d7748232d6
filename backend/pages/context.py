"""What every page needs to know."""

from typing import Any

from django.http import HttpRequest

from backend.accounts.authentication import member
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.web.responses import RATE_COLOURS

_SETUP_COOKIE = "optoscribe_setup"


def setup_names() -> list[str]:
    """Those in use, oldest first, then the presets that are there to be prepared."""
    is_kept = {
        name: not when
        for name, when in SetupRow.objects.order_by("pk").values_list("name", "deleted")
    }
    return [name for name in {**is_kept, DEFAULT_SETUP: 0, "thesis": 0} if is_kept.get(name, True)]


def chosen_setup(request: HttpRequest) -> str:
    """The one that the address names, or else the one that this browser was last shown."""
    names = setup_names() or [DEFAULT_SETUP]
    asked = request.GET.get("setup"), request.COOKIES.get(_SETUP_COOKIE)
    return next((name for name in asked if name and name in names), names[0])


def start_of(request: HttpRequest, **more: Any) -> dict[str, Any]:
    """What a page's script is told."""
    user = member(request)
    known = {"user": user.username, "administrator": user.is_superuser}
    return {**known, "rate_colours": RATE_COLOURS, **more}
