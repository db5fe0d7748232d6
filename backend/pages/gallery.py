from typing import Any, cast

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_list_or_404, render
from rest_framework.exceptions import ValidationError

from backend.accounts.authentication import member
from backend.decoders.models import DecoderRow
from backend.experiments import privacy
from backend.experiments.models import Tag
from backend.experiments.serializers import with_stars
from backend.gallery.search import SORTS, Found, search
from backend.pages.context import start_of
from backend.setups.models import SetupRow
from backend.storage.keeping import KEPT
from simulation.engines.registry import ENGINES
from simulation.maps import COLUMN_SIGMA_UM

_PAGE = 24
FEWEST_COMPARED, MOST_COMPARED = 2, 6


def _filters(request: HttpRequest) -> list[tuple[str, str, str, list[str]]]:
    """Each one's name, label, present value and options."""
    tags = Tag.objects.filter(experiment__in=privacy.experiments(member(request)))
    decoders = DecoderRow.objects.filter(KEPT).values_list("kind", "name")
    options: dict[tuple[str, str], Any] = {
        ("owner", "Person"): User.objects.values_list("username", flat=True),
        ("setup", "Setup"): SetupRow.objects.values_list("name", flat=True),
        ("decoder", "Decoder"): [name for pair in decoders for name in pair],
        ("engine", "Engine"): ENGINES,
        ("tag", "Tag"): dict(tags.values_list("key", "name").distinct().order_by("name")).values(),
    }
    return [
        (name, label, value := request.GET.get(name, ""), sorted({*known, value} - {""}))
        for (name, label), known in options.items()
    ]


def gallery(request: HttpRequest) -> HttpResponse:
    user = member(request)
    rows = with_stars(privacy.experiments(user), user)
    rows = rows.select_related("job", "setup", "owner", "decoder").prefetch_related("tags")
    try:
        found = search(rows, user, request.GET)
    except ValidationError:
        found = rows.none()
    context = {
        "page": Paginator(cast(Any, Found(found)), _PAGE).get_page(request.GET.get("page")),
        "filters": _filters(request),
        "sorts": {name: label for name, (label, _) in SORTS.items()},
        "sort": request.GET.get("sort"),
        "hidden": privacy.hidden_own(user).order_by("pk").values_list("pk", flat=True),
        "is_filtered": any(
            value for name, value in request.GET.items() if name not in ("sort", "page")
        ),
        "start": {"fewest": FEWEST_COMPARED, "most": MOST_COMPARED},
    }
    return render(request, "gallery.html", context)


def compare(request: HttpRequest) -> HttpResponse:
    ids = list(dict.fromkeys(request.GET.getlist("id")))
    if len(ids) > MOST_COMPARED or not all(map(str.isdecimal, ids)):
        return render(request, "compare.html")
    asked = [int(pk[:18]) for pk in ids]
    seen = privacy.experiments(member(request)).in_bulk(asked)
    experiments, gone = (
        [seen[pk] for pk in asked if pk in seen],
        [n for n in asked if n not in seen],
    )
    context = {
        "experiments": experiments if len(experiments) >= FEWEST_COMPARED else [],
        "gone": gone,
        "start": start_of(request, ids=[experiment.pk for experiment in experiments]),
        "sigma_um": COLUMN_SIGMA_UM,
    }
    return render(request, "compare.html", context)


def batch(request: HttpRequest, pk: int) -> HttpResponse:
    first = get_list_or_404(privacy.experiments(member(request)), batch=pk)[0]
    context = {"first": first, "start": start_of(request, id=pk), "sigma_um": COLUMN_SIGMA_UM}
    context["setup"] = first.setup.name
    return render(request, "batch.html", context)
