"""Searching, filtering and sorting experiments, for the gallery and the API alike."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Case, F, Q, QuerySet, When
from rest_framework import serializers

from backend.experiments.models import Entry, Experiment, Tag
from backend.jobs.models import Status
from backend.targets.models import Target
from backend.web.requests import MAX_ID, validated
from backend.web.schema import Shape

#: Each order's label, and whether it is descending. A score's order has its best first.
SORTS = {
    "newest": ("Newest", True),
    "oldest": ("Oldest", False),
    "error_removed": ("Most error removed", True),
    "mse": ("Lowest MSE", False),
    "one_minus_ssim": ("Lowest 1 - SSIM", False),
    "column_rmse_hz": ("Lowest column RMSE", False),
    "column_correlation": ("Highest column r", True),
}
_EXACT = {
    "owner": "owner__username",
    "setup": "setup__name",
    "engine": "engine",
    "status": "job__status",
    "batch": "batch",
}
_MOST_WORDS = 10


def _text(about: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=about)


class SearchSerializer(Shape):
    q = _text("Words that must each occur in the title, notes, tags or a target's name.")
    owner = _text("A username.")
    setup = _text("A setup's name.")
    decoder = _text("A decoder's kind or name.")
    engine = _text("An engine's name.")
    tag = _text("One tag, in any letter case.")
    status = serializers.ChoiceField(Status.values, required=False)
    batch = serializers.IntegerField(required=False, min_value=1, max_value=MAX_ID)
    starred = serializers.BooleanField(default=False, help_text="Only those that you starred.")
    sort = serializers.ChoiceField(list(SORTS), default="newest")


class Found:
    """Results for a paginator. Sorting ids alone is much quicker than sorting whole rows."""

    def __init__(self, rows: QuerySet[Experiment]) -> None:
        self._rows = rows

    def count(self) -> int:
        return self._rows.count()

    def __getitem__(self, part: slice) -> list[Experiment]:
        return list(self._rows.filter(pk__in=list(self._rows.values_list("pk", flat=True)[part])))


def _mentions(word: str) -> Q:
    # SQLite folds the case of ASCII letters alone, so others are tried in their usual spellings.
    spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}

    def within(field: str) -> Q:
        return Q(*(Q(**{f"{field}__icontains": each}) for each in spellings), _connector=Q.OR)

    entries = Entry.objects.filter(target__in=Target.objects.filter(within("name")))
    return (
        within("title")
        | within("notes")
        | Q(pk__in=Tag.objects.filter(within("name")).values("experiment"))
        | Q(pk__in=entries.values("experiment"))
    )


def search(rows: QuerySet[Experiment], user: User, query: Any) -> QuerySet[Experiment]:
    asked = validated(SearchSerializer, query)
    rows = rows.filter(
        *map(_mentions, asked.get("q", "").split()[:_MOST_WORDS]),
        **{lookup: asked[name] for name, lookup in _EXACT.items() if asked.get(name)},
    )
    if tag := asked.get("tag"):
        rows = rows.filter(pk__in=Tag.objects.filter(key=tag.casefold()).values("experiment"))
    if decoder := asked.get("decoder"):
        rows = rows.filter(Q(decoder_kind=decoder) | Q(decoder__name=decoder))
    if asked["starred"]:
        rows = rows.filter(starred_by=user)
    sort = asked["sort"]
    _, descending = SORTS[sort]
    if sort in ("newest", "oldest"):
        return rows.order_by("-pk" if descending else "pk")
    # Scores of some trials, or of some bins, are never ranked among those of the whole.
    group = Case(When(~Q(job__status=Status.DONE), then=2), When(regional=True, then=1), default=0)
    score = (F(sort).desc if descending else F(sort).asc)(nulls_last=True)
    return rows.order_by(group, score, "-pk")
