from dataclasses import asdict

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from backend.accounts.authentication import may_control
from backend.datasets.models import Dataset
from backend.decoders.models import Training
from backend.decoders.submission import DEVICES, SETTINGS
from backend.jobs.models import Status
from backend.pages.context import chosen_setup, setup_names, start_of
from backend.storage.keeping import KEPT
from decoder.kinds import TRAINABLE
from simulation.maps import COLUMN_SIGMA_UM


def decoders(request: HttpRequest) -> HttpResponse:
    setup = chosen_setup(request)
    datasets = (
        Dataset.objects.filter(KEPT, setup__name=setup).select_related("job").defer("statistics")
    )
    trainings = Training.objects.filter(KEPT, setup__name=setup).select_related("job", "owner")
    presets = {name: asdict(kind.preset) for name, kind in TRAINABLE.items()}
    context = {
        "setup": setup,
        "setups": setup_names(),
        "start": start_of(request, setup=setup, presets=presets),
        "datasets": [d for d in datasets.order_by("-pk") if d.status == Status.DONE],
        "trainings": trainings.defer("curve").order_by("-pk"),
        "sigma_um": COLUMN_SIGMA_UM,
        "devices": DEVICES,
        "settings": [
            (name, label, 1 if number is int else "any")
            for name, (label, number, *_) in SETTINGS.items()
        ],
    }
    return render(request, "decoders.html", context)


def training(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(Training, KEPT, pk=pk)
    start = {"id": pk, "may_control": may_control(request, row.owner)}
    settings = [(SETTINGS[name][0], value) for name, value in row.settings.items()]
    context = {"training": row, "setup": row.setup.name, "settings": settings, "start": start}
    return render(request, "training.html", context)
