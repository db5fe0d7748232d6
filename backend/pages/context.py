"""What every page needs to know."""

from typing import Any

from django.http import HttpRequest

from backend.accounts.authentication import member
from backend.setups.models import DEFAULT_SETUP, SetupRow
from backend.web.responses import RATE_COLOURS

_SETUP_COOKIE = "optoscribe_setup"
_OFFERED = (DEFAULT_SETUP, "small", "thesis")


def setup_names() -> list[str]:
    """Those in use, oldest first, then the presets that are there to be prepared."""
    is_kept = {
        name: not when
        for name, when in SetupRow.objects.order_by("pk").values_list("name", "deleted")
    }
    return [name for name in {**is_kept, **dict.fromkeys(_OFFERED)} if is_kept.get(name, True)]


def chosen_setup(request: HttpRequest) -> str:
    """The one that the address names, or else the one that this browser was last shown.

    Failing both, it is the default, unless the lab has never begun that and has another.
    """
    names = setup_names() or [DEFAULT_SETUP]
    is_begun = (
        SetupRow.objects.filter(name=DEFAULT_SETUP).exclude(job=None, fingerprint="").exists()
    )
    asked = request.GET.get("setup"), request.COOKIES.get(_SETUP_COOKIE), is_begun and DEFAULT_SETUP
    return next((name for name in asked if name and name in names), names[0])


def start_of(request: HttpRequest, **more: Any) -> dict[str, Any]:
    """What a page's script is told."""
    user = member(request)
    known = {"user": user.username, "administrator": user.is_superuser}
    return {**known, "rate_colours": RATE_COLOURS, **more}
