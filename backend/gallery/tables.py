"""Scores as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import QuerySet

from backend.experiments.models import DECODED, Experiment, Result
from backend.experiments.score_shapes import TrialScoresSerializer

_METRICS = tuple(TrialScoresSerializer().fields)
_POWER, _TUNING = ("emitted_mw", "heat_mw", "warming_c"), ("selectivity", "angle_error_deg")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _csv(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(headings)
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def trial_scores(experiment: Experiment) -> bytes:
    """A control's row is the mean of its trials."""
    own = Result.objects.filter(entry__experiment=experiment).select_related("entry__target")
    used, convention = experiment.light_used, experiment.setup.spec.convention
    return _csv(
        (
            "target_index",
            "target",
            "condition",
            "trial",
            "engine",
            *_METRICS,
            "mean_drive",
            "regional",
            *_POWER,
            "convention",
        ),
        (
            (
                *(r.entry.index, r.entry.target and r.entry.target.name, r.condition),
                *(r.number if r.condition == DECODED else None, r.engine),
                *(r.scores and r.scores[name] for name in _METRICS),
                r.target_scores and r.target_scores["light"]["mean_drive"],
                experiment.regional,
                *map((r.target_scores["light"] if r.target_scores else used).get, _POWER),
                convention,
            )
            for r in own.order_by("entry__index", "pk")
        ),
    )


def _estimates(scores: dict[str, Any]) -> Iterable[float | None]:
    for name in ("error_removed", *_METRICS):
        estimate = scores.get(name) or {}
        yield from (estimate.get("mean"), *(estimate.get("ci95") or (None, None)))


def experiment_scores(experiments: QuerySet[Experiment]) -> bytes:
    def row(e: Experiment) -> tuple[Any, ...]:
        scores = e.scores or {}
        return (
            *(e.pk, e.title, ", ".join(tag.name for tag in e.tags.all()), e.owner.username),
            *(e.created.isoformat(timespec="seconds"), e.setup.name),
            *(e.decoder_name or e.decoder_kind, e.limits.get("max_mean_drive"), e.engine, e.status),
            *(
                scores.get("targets"),
                scores.get("trials"),
                scores.get("light", {}).get("mean_drive"),
            ),
            *_estimates(scores),
            *(scores.get("scale"), e.partial, e.regional, e.private),
            *map(e.light_used.get, _POWER),
            *(scores.get("tuning", {}).get(name, {}).get("mean") for name in _TUNING),
            *(e.overheats, e.setup.spec.convention),
        )

    headings = (
        *("id", "title", "tags", "owner", "created", "setup", "decoder", "max_mean_drive"),
        *("engine", "status", "targets", "trials", "mean_drive"),
        *(f"{name}{end}" for name in ("error_removed", *_METRICS) for end in ("", "_low", "_high")),
        *("scale", "partial", "regional", "private"),
        *(*_POWER, *_TUNING, "overheats", "convention"),
    )
    rows = experiments.prefetch_related(None).prefetch_related("tags")
    return _csv(headings, map(row, rows.iterator(500)))
