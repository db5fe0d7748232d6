from dataclasses import fields

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from backend.accounts.authentication import member
from backend.experiments import privacy
from backend.pages.context import setup_names, start_of
from backend.setups.models import DEFAULT_SETUP
from simulation.prosthesis.opsins import OPSINS
from simulation.spec import SetupSpec
from simulation.spec_checks import LIGHTABLE, MOST_SHIFT_UM, NUMBERS


def setups(request: HttpRequest) -> HttpResponse:
    """Its script fills the form from the setup that the new one is like."""
    numbers = [
        {
            "name": field.name,
            **dict(zip(("label", "low", "high"), NUMBERS[field.name], strict=True)),
            "step": 1 if field.type is int else "any",
            "is_optional": field.default is None,
        }
        for name in NUMBERS
        for field in fields(SetupSpec)
        if field.name == name
    ]
    context = {
        "names": setup_names(),
        "like": request.GET.get("like", DEFAULT_SETUP),
        "numbers": numbers,
        "lightable": LIGHTABLE,
        "opsins": OPSINS,
        "most_shift_um": MOST_SHIFT_UM,
    }
    return render(request, "setups.html", context)


def setup(request: HttpRequest, name: str) -> HttpResponse:
    """An experiment shows its setup even from the bin."""
    shown = privacy.experiments(member(request)).filter(setup__name=name)
    if name not in setup_names() and not shown.exists():
        raise Http404
    return render(
        request, "setup.html", {"name": name, "setup": name, "start": start_of(request, setup=name)}
    )
