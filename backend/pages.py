"""The pages. Their scripts do everything through the API."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from backend.accounts.authentication import member
from backend.experiments import privacy
from backend.experiments.submission import MAX_TRIALS
from backend.responses import RATE_COLOURS
from backend.setups.models import DEFAULT_SETUP, Setup
from backend.targets.choices import ChoicesSerializer
from decoder.target_kinds import TARGET_KINDS
from readers.files import FORMATS
from readers.tables.columns import ROLES
from simulation.engines.registry import available_engines
from simulation.maps import COLUMN_SIGMA_UM
from simulation.prosthesis.light import WAVELENGTH_NM
from simulation.spec import LIGHTABLE, NUMBERS, PRESETS

_SETUP_COOKIE = "optoscribe_setup"


def setup_names() -> list[str]:
    """Those in use, oldest first, then the presets that are there to be prepared."""
    is_kept = {
        name: not when for name, when in Setup.objects.order_by("pk").values_list("name", "deleted")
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


def workbench(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    names, user = setup_names(), member(request)
    experiment = None if pk is None else get_object_or_404(privacy.experiments(user), pk=pk)
    setup = experiment.setup.name if experiment else chosen_setup(request)
    start = start_of(request, setup=setup, experiment=pk)
    context = {
        "start": start,
        "setup": start["setup"],
        "experiment": experiment,
        "setups": dict.fromkeys([*names, setup]),
        "target_kinds": TARGET_KINDS,
        "engines": available_engines(),
        "endings": ",".join([*FORMATS, ".py"]),
        "choices": ChoicesSerializer().fields,
        "roles": ROLES,
        "max_trials": MAX_TRIALS,
        "sigma_um": COLUMN_SIGMA_UM,
        "wavelength_nm": WAVELENGTH_NM,
    }
    return render(request, "workbench.html", context)


def draw(request: HttpRequest) -> HttpResponse:
    setup = chosen_setup(request)
    context = {"setup": setup, "setups": setup_names(), "start": start_of(request, setup=setup)}
    return render(request, "draw.html", context)


def setups(request: HttpRequest) -> HttpResponse:
    small = PRESETS[DEFAULT_SETUP]
    numbers = [
        {
            "name": name,
            "label": label,
            "value": f"{getattr(small, name):g}",
            "low": low,
            "high": high,
            "step": 1 if isinstance(getattr(small, name), int) else "any",
        }
        for name, (label, low, high) in NUMBERS.items()
    ]
    return render(
        request,
        "setups.html",
        {"names": setup_names(), "numbers": numbers, "lightable": LIGHTABLE},
    )
