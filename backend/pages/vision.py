from dataclasses import asdict
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from backend.accounts.authentication import may_control, member
from backend.decoders.models import DecoderRow
from backend.decoders.submission import DEVICES
from backend.jobs.models import Status
from backend.pages.context import chosen_setup, setup_names, start_of
from backend.storage.keeping import KEPT
from backend.targets.choices import MAX_SEEN_TRIALS
from backend.vision.encoders import MOST_EYE_ROUNDS
from backend.vision.models import EncoderRow, PathwayRow, RecordingRow, Work
from backend.vision.pathways import ready_pathways
from backend.vision.percepts import DEFAULT_TRIALS, percepts_for
from decoder.kinds import PREPARED
from encoder.imports import Description
from encoder.presets import PARTS, PRESETS, SCENES
from encoder.sessions import Session
from readers.files import PICTURE_ENDINGS
from simulation.maps import COLUMN_SIGMA_UM

_PAGE = 24


def percepts(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    seen = percepts_for(member(request))
    shown = None if pk is None else get_object_or_404(seen, pk=pk)
    setup = shown.pathway.setup.name if shown else chosen_setup(request)
    decoders = DecoderRow.objects.filter(KEPT, setup__name=setup).values_list("name", flat=True)
    recent = seen.filter(pathway__setup__name=setup).select_related("experiment", "owner")
    context = {
        "setup": setup,
        "setups": setup_names(),
        "percept": shown,
        "pathways": (ready := ready_pathways(setup)),
        "unready": []
        if ready
        else PathwayRow.objects.filter(KEPT, setup__name=setup)
        .exclude(job__status=Status.DONE)
        .order_by("pk"),
        "decoders": dict.fromkeys([*PREPARED, *decoders]),
        "recent": Paginator(recent.defer("experiment__scores").order_by("-pk"), _PAGE).get_page(
            request.GET.get("page")
        ),
        "endings": ",".join(PICTURE_ENDINGS),
        "trials": {"default": DEFAULT_TRIALS, "most": MAX_SEEN_TRIALS},
        "sigma_um": COLUMN_SIGMA_UM,
        "start": start_of(
            request,
            percept=pk,
            may_control=bool(shown and may_control(request, shown.owner)),
            settings=asdict(shown.pathway.setup.spec) if shown else None,
        ),
    }
    return render(request, "percept.html", context)


def encoders(request: HttpRequest) -> HttpResponse:
    setup = chosen_setup(request)
    listed: dict[str, Any] = {
        "recordings": RecordingRow,
        "encoders": EncoderRow,
        "pathways": PathwayRow,
    }
    context: dict[str, Any] = {
        **{
            name: model.objects.filter(KEPT, setup__name=setup)
            .select_related("job")
            .order_by("-pk")
            for name, model in listed.items()
        },
        **{"setup": setup, "setups": setup_names(), "presets": PRESETS, "devices": DEVICES},
        **{"session": Session(), "description": Description(), "scenes": SCENES},
        "most_eye_rounds": MOST_EYE_ROUNDS,
    }
    context["virtual"] = [e for e in context["encoders"] if all(r.session for r in e.used)]
    return render(request, "encoders.html", context)


def _work(request: HttpRequest, row: Work, **more: Any) -> HttpResponse:
    kind = row._meta.verbose_name
    start = start_of(
        request,
        path=f"{kind}s/{row.pk}/",
        may_control=may_control(request, row.owner),
        done=row.status == Status.DONE,
    )
    context = {"work": row, "type": kind, "setup": row.setup.name, "start": start, **more}
    return render(request, f"{kind}.html", context)


def recording(request: HttpRequest, pk: int) -> HttpResponse:
    return _work(request, get_object_or_404(RecordingRow, KEPT, pk=pk))


def encoder(request: HttpRequest, pk: int) -> HttpResponse:
    return _work(request, get_object_or_404(EncoderRow, KEPT, pk=pk), parts=PARTS)


def pathway(request: HttpRequest, pk: int) -> HttpResponse:
    return _work(request, get_object_or_404(PathwayRow, KEPT, pk=pk))
