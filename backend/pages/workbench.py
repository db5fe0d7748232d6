"""The workbench, and the page for drawing a target."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from backend.accounts.authentication import member
from backend.experiments import privacy
from backend.experiments.submission import MAX_TRIALS
from backend.pages.context import chosen_setup, setup_names, start_of
from backend.targets.choices import MAX_SEEN_TRIALS, ChoicesSerializer
from decoder.target_kinds import TARGET_KINDS
from readers.files import FORMATS
from readers.tables.columns import ROLES
from simulation.engines.registry import available_engines
from simulation.maps import COLUMN_SIGMA_UM
from simulation.vision.films import Grating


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
        "grating": Grating(0),
        "max_seen_trials": MAX_SEEN_TRIALS,
        "max_trials": MAX_TRIALS,
        "sigma_um": COLUMN_SIGMA_UM,
    }
    return render(request, "workbench.html", context)


def draw(request: HttpRequest) -> HttpResponse:
    setup = chosen_setup(request)
    context = {"setup": setup, "setups": setup_names(), "start": start_of(request, setup=setup)}
    return render(request, "draw.html", context)
