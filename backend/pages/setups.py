from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from backend.pages.context import setup_names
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
