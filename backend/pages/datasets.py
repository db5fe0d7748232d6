from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from backend.accounts.authentication import may_control
from backend.datasets.making import DEFAULT_PATTERNS
from backend.datasets.models import Dataset
from backend.pages.context import chosen_setup, setup_names
from backend.storage.keeping import KEPT
from readers.files import PICTURE_ENDINGS
from simulation.pictures import GENERATORS

_EXAMPLES = 8


def datasets(request: HttpRequest) -> HttpResponse:
    setup = chosen_setup(request)
    rows = (
        Dataset.objects.filter(KEPT, setup__name=setup)
        .select_related("job", "owner")
        .order_by("-pk")
    )
    context = {
        "setup": setup,
        "setups": setup_names(),
        "datasets": rows.defer("statistics"),
        "generators": GENERATORS,
        "default_patterns": DEFAULT_PATTERNS,
        "endings": ",".join(PICTURE_ENDINGS),
    }
    return render(request, "datasets.html", context)


def dataset(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(Dataset, KEPT, pk=pk)
    examples = range(0, row.pairs, row.recipe.get("trials", 1))[:_EXAMPLES]
    start = {"id": pk, "may_control": may_control(request, row.owner), "examples": list(examples)}
    return render(
        request, "dataset.html", {"dataset": row, "setup": row.setup.name, "start": start}
    )
