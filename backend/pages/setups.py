from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from backend.accounts.authentication import member
from backend.experiments import privacy
from backend.pages.context import setup_names, start_of
from backend.setups.models import DEFAULT_SETUP
from simulation.spec import LIGHTABLE, NUMBERS, PRESETS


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


def setup(request: HttpRequest, name: str) -> HttpResponse:
    """An experiment shows its setup even from the bin."""
    shown = privacy.experiments(member(request)).filter(setup__name=name)
    if name not in setup_names() and not shown.exists():
        raise Http404
    return render(request, "setup.html", {"name": name, "start": start_of(request, setup=name)})
