from typing import Any, cast

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_list_or_404, get_object_or_404, render
from rest_framework.exceptions import ValidationError

from backend.accounts.authentication import member
from backend.experiments.models import Experiment, Tag
from backend.experiments.serializers import with_stars
from backend.gallery.search import SORTS, Found, search
from backend.keeping import KEPT
from backend.pages import start_of
from backend.setups.models import Decoder, Setup
from simulation.engines.registry import ENGINES
from simulation.maps import COLUMN_SIGMA_UM

_PAGE = 24
FEWEST_COMPARED, MOST_COMPARED = 2, 6


def _filters(request: HttpRequest) -> list[tuple[str, str, str, list[str]]]:
    """Each one's name, label, present value and options."""
    tags = Tag.objects.filter(experiment__in=Experiment.seen_by(member(request)))
    decoders = Decoder.objects.filter(KEPT).values_list("kind", "name")
    options: dict[tuple[str, str], Any] = {
        ("owner", "Person"): User.objects.values_list("username", flat=True),
        ("setup", "Setup"): Setup.objects.values_list("name", flat=True),
        ("decoder", "Decoder"): [name for pair in decoders for name in pair],
        ("engine", "Engine"): ENGINES,
        ("tag", "Tag"): tags.values_list("name", flat=True).distinct(),
    }
    return [
        (name, label, value := request.GET.get(name, ""), sorted({*known, value} - {""}))
        for (name, label), known in options.items()
    ]


def gallery(request: HttpRequest) -> HttpResponse:
    user = member(request)
    rows = with_stars(Experiment.seen_by(user), user)
    rows = rows.select_related("job", "setup", "owner", "decoder").prefetch_related("tags")
    try:
        found = search(rows, user, request.GET)
    except ValidationError:
        found = rows.none()
    context = {
        "page": Paginator(cast(Any, Found(found)), _PAGE).get_page(request.GET.get("page")),
        "filters": _filters(request),
        "sorts": {name: label for name, (label, _) in SORTS.items()},
        "is_filtered": any(
            value for name, value in request.GET.items() if name not in ("sort", "page")
        ),
        "start": {"fewest": FEWEST_COMPARED, "most": MOST_COMPARED},
    }
    return render(request, "gallery.html", context)


def compare(request: HttpRequest) -> HttpResponse:
    ids = list(dict.fromkeys(request.GET.getlist("id")))
    if not (FEWEST_COMPARED <= len(ids) <= MOST_COMPARED and all(map(str.isdecimal, ids))):
        return render(request, "compare.html")
    seen = Experiment.seen_by(member(request))
    experiments = [get_object_or_404(seen, pk=pk[:30]) for pk in ids]
    start = start_of(request, ids=[experiment.pk for experiment in experiments])
    context = {"experiments": experiments, "start": start, "sigma_um": COLUMN_SIGMA_UM}
    return render(request, "compare.html", context)


def batch(request: HttpRequest, pk: int) -> HttpResponse:
    first = get_list_or_404(Experiment.seen_by(member(request)), batch=pk)[0]
    context = {"first": first, "start": start_of(request, id=pk), "sigma_um": COLUMN_SIGMA_UM}
    return render(request, "batch.html", context)
