"""A few hundred of a side's calls, from which its examples and its prompt are taken."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db.models import FloatField
from django.db.models.functions import Cast

from cohorts.models import Cohort
from scoring.insights.releases.sides import Side
from scoring.insights.releases.topics import HIGHEST_STEP_SCORE, PASS_RATE, RESOLUTION, Kind, Topic
from scoring.models import SHUFFLED, Result
from scoring.results.facets import Facet
from scoring.statistics.threshold import passes

CALLS_READ = 300
EXAMPLES = 3


@dataclass(frozen=True)
class DrawnCall:
    result_id: UUID
    call_id: UUID
    call_time: datetime
    standing: float | None
    amounts: dict[str, float | None]

    def flaw(self, topic: Topic, threshold: float) -> float:
        """How badly it did, from 0 to 1."""
        if topic == PASS_RATE:
            return passes(self.standing, threshold) is False
        match topic.kind:
            case Kind.OVERALL:
                return self._shortfall((Facet.RESOLUTION if topic == RESOLUTION else Facet.SCORED).key())
            case Kind.METRIC:
                return max(self._shortfall(Facet.METRIC.key(topic.name, verdict)) for verdict in ("pass", "fail"))
            case Kind.STEP:
                return self._shortfall(Facet.NODE.key(topic.name), HIGHEST_STEP_SCORE)
            case Kind.CRITERION:
                return Facet.CRITERION.key(topic.name, "fail") in self.amounts
            case Kind.TAG | Kind.THEME:
                return Facet(topic.kind).key(topic.name) in self.amounts

    def _shortfall(self, facet: str, highest: int = 100) -> float:
        amount = self.amounts.get(facet)
        return 0 if amount is None else 1 - amount / highest


def drawn_calls(cohort: Cohort, side: Side) -> list[DrawnCall]:
    if not side.batches:
        return []
    results = Result.objects.scored().filter(
        side.period.contains("call_time"), cohort=cohort, facets__overlap=[batch.facet for batch in side.batches]
    )
    # Floats are read several times faster than decimals.
    shuffled = results.order_by(SHUFFLED).annotate(numbers=Cast("amounts", ArrayField(FloatField())))
    rows = shuffled.values_list("id", "call", "call_time", "standing", "facets", "theme_facets", "numbers")
    return [
        DrawnCall(pk, call, time, standing, dict.fromkeys(facets + themes) | dict(zip(facets, amounts, strict=False)))
        for pk, call, time, standing, facets, themes, amounts in rows[:CALLS_READ]
    ]


def worst(calls: list[DrawnCall], topic: Topic, threshold: float) -> list[UUID]:
    flaws = [(flaw, call.result_id) for call in calls if (flaw := call.flaw(topic, threshold))]
    return [result_id for _, result_id in sorted(flaws, key=lambda each: -each[0])[:EXAMPLES]]
