"""A few hundred of a side's calls, from which its examples and its prompt are taken."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db.models import F, FloatField
from django.db.models.functions import Cast, Coalesce

from cohorts.models import Cohort
from scoring.insights.releases.sides import Side
from scoring.insights.releases.topics import HIGHEST_STEP_SCORE, PASS_RATE, RESOLUTION, Kind, Topic
from scoring.models import Result
from scoring.results.facets import Facet
from scoring.results.rollups import end_holding
from scoring.statistics.threshold import passes

CALLS_READ = 300
FEW_CALLS = 10_000
EXAMPLES = 3


@dataclass(frozen=True)
class DrawnCall:
    result_id: UUID
    call_id: UUID
    standing: float | None
    amounts: dict[str, float | None]


def drawn_calls(cohort: Cohort, side: Side, *, latest: bool) -> list[DrawnCall]:
    """The latest first, or else the earliest."""
    facets = [batch.facet for batch in side.batches]
    if not facets or not (period := end_holding(cohort, facets, side.period, calls=CALLS_READ, latest=latest)):
        return []
    # PostgreSQL takes a new version for a rare one, and would sort all its calls. No index has this expression.
    labels = Coalesce("facets", "facets") if side.calls > FEW_CALLS else F("facets")
    results = (
        Result.objects.scored()
        .alias(labels=labels)
        .filter(period.contains("call_time"), cohort=cohort, labels__overlap=facets)
    )
    # Floats are read several times faster than decimals.
    ordered = results.order_by("-call_time" if latest else "call_time").annotate(
        numbers=Cast("amounts", ArrayField(FloatField()))
    )
    rows = ordered.values_list("id", "call", "standing", "facets", "theme_facets", "numbers")
    return [
        DrawnCall(pk, call, standing, dict.fromkeys(facets + themes) | dict(zip(facets, amounts, strict=False)))
        for pk, call, standing, facets, themes, amounts in rows[:CALLS_READ]
    ]


def worst(calls: list[DrawnCall], topic: Topic, threshold: float) -> list[UUID]:
    flaws = [(flaw, call) for flaw, call in zip(_flaws(calls, topic, threshold), calls, strict=True) if flaw]
    return [call.result_id for _, call in sorted(flaws, key=lambda each: -each[0])[:EXAMPLES]]


def _flaws(calls: list[DrawnCall], topic: Topic, threshold: float) -> list[float]:
    """How badly each did, from 0 to 1."""

    def shortfalls(facet: str, highest: int = 100) -> list[float]:
        return [0 if (amount := call.amounts.get(facet)) is None else 1 - amount / highest for call in calls]

    def having(facet: str) -> list[float]:
        return [facet in call.amounts for call in calls]

    if topic == PASS_RATE:
        return [passes(call.standing, threshold) is False for call in calls]
    match topic.kind:
        case Kind.OVERALL:
            return shortfalls((Facet.RESOLUTION if topic == RESOLUTION else Facet.SCORED).key())
        case Kind.METRIC:
            return list(map(max, *(shortfalls(Facet.METRIC.key(topic.name, each)) for each in ("pass", "fail"))))
        case Kind.STEP:
            return shortfalls(Facet.NODE.key(topic.name), HIGHEST_STEP_SCORE)
        case Kind.CRITERION:
            return having(Facet.CRITERION.key(topic.name, "fail"))
        case Kind.TAG | Kind.THEME:
            return having(Facet(topic.kind).key(topic.name))
