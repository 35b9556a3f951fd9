"""A cohort's figures for a period. Rates and averages are weighted by each call's chance of being sampled."""

import datetime
from collections import defaultdict
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from cohorts.models import Cohort
from scoring.models import JudgeKind, Status
from scoring.pipeline.backfills import unchecked_calls
from scoring.results.facets import Facet
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.rollups import Totals, added, daily_totals, pass_rate, totals
from scoring.results.scopes import WHOLE, Scope

# Free-text values may be as many as the calls, so only the commonest are read.
FIELD_VALUES = 300
# An LLM may make up a new tag for every call.
TAGS_LISTED = 50
BOUNDED_KINDS = set(Facet) - {Facet.FIELD, Facet.QUESTION, Facet.JUDGE_STANDING, Facet.AGENT, Facet.VERSION}
BOUNDED_KINDS -= {Facet.RELEASE, Facet.JUDGE_VERSION, Facet.THEME}


class Day(BaseModel):
    date: datetime.date
    calls: int
    average_score: float | None
    resolution_rate: float | None
    judge_versions: list[str] = Field(description="Of the judges that scored the day's calls.")


class CriterionFigures(BaseModel):
    name: str
    key: str
    critical: bool
    pass_rate: float | None
    passed: int
    failed: int
    not_applicable: int
    unsure: int


class MetricFigures(BaseModel):
    name: str
    threshold: float
    average_score: float | None
    average_value: float | None
    pass_rate: float | None
    passed: int
    failed: int
    not_applicable: int


class NodeFigures(BaseModel):
    node_name: str
    calls: int
    average_score: float | None
    tags: dict[str, int]


class Counts(BaseModel):
    scored: int
    provisional: int
    pending: int = Field(description="Includes calls that a backfill has yet to check, whatever their agent.")
    error: int
    skipped: dict[str, int]


class Overview(BaseModel):
    calls_analyzed: int
    average_score: float | None
    pass_rate: float | None
    resolution_rate: float | None
    passed: int
    failed: int
    without_verdict: int = Field(description="Too much was unsure, or nothing applied.")
    critical_failures: int
    judged_offline: int
    trend: list[Day]
    criteria: list[CriterionFigures]
    metrics: list[MetricFigures]
    nodes: list[NodeFigures] = Field(description="The weakest first.")
    tags: dict[str, int] = Field(description=f"The {TAGS_LISTED} commonest, and those that fail a call.")
    unlisted_tags: int = Field(description="How many rarer tags there are.")
    fields: dict[str, dict[str, int]] = Field(description="Calls by value, for each custom step field.")
    counts: Counts

    @property
    def any_unsure(self) -> bool:
        return any(each.unsure for each in self.criteria)


def overview(cohort: Cohort, *, zone: ZoneInfo, period: Period = ALL_HISTORY, scope: Scope = WHOLE) -> Overview:
    # Read first: a backfill that ends between the two reads must not leave calls out of both.
    unchecked = unchecked_calls(cohort)
    found = totals(cohort, BOUNDED_KINDS, period, scope=scope)
    scored, (passed, failed) = found.get(Facet.SCORED), found.verdicts(cohort.pass_threshold)
    tags = _listed_tags(cohort, found)
    return Overview(
        calls_analyzed=scored.calls,
        average_score=scored.mean(),
        pass_rate=pass_rate(passed, failed),
        resolution_rate=found.get(Facet.RESOLUTION).mean(),
        passed=passed.calls,
        failed=failed.calls,
        without_verdict=scored.calls - passed.calls - failed.calls,
        critical_failures=found.get(Facet.CRITICAL).calls,
        judged_offline=found.get(Facet.JUDGE, JudgeKind.OFFLINE).calls,
        trend=_trend(cohort, period, zone, scope),
        criteria=[
            CriterionFigures(
                name=each.name,
                key=each.key,
                unsure=found.get(Facet.CRITERION, each.key, "unsure").calls,
                critical=each.critical,
                **_verdicts(found, Facet.CRITERION, each.key),
            )
            for each in cohort.rubric.criteria
        ],
        metrics=[
            MetricFigures(
                name=each.name,
                threshold=each.threshold,
                average_score=added(found.get(Facet.METRIC, each.name, verdict) for verdict in ("pass", "fail")).mean(),
                average_value=found.get(Facet.METRIC_VALUE, each.name).mean(digits=3),
                **_verdicts(found, Facet.METRIC, each.name),
            )
            for each in cohort.rubric.metrics
        ],
        nodes=_nodes(found, tags),
        tags=tags,
        unlisted_tags=len(found.of(Facet.TAG)) - len(tags),
        fields=_nested(totals(cohort, [Facet.FIELD], period, scope=scope, limit=FIELD_VALUES), Facet.FIELD),
        counts=Counts(
            scored=scored.calls,
            provisional=found.get(Facet.STATUS, Status.PROVISIONAL).calls,
            pending=found.get(Facet.STATUS, Status.PENDING).calls + unchecked,
            error=found.get(Facet.STATUS, Status.ERROR).calls,
            skipped={reason: total.calls for (reason,), total in found.of(Facet.SKIP).items()},
        ),
    )


def _trend(cohort: Cohort, period: Period, zone: ZoneInfo, scope: Scope) -> list[Day]:
    return [
        Day(
            date=day,
            calls=found.get(Facet.SCORED).calls,
            average_score=found.get(Facet.SCORED).mean(),
            resolution_rate=found.get(Facet.RESOLUTION).mean(),
            judge_versions=_judge_versions(found),
        )
        for day, found in daily_totals(
            cohort, [Facet.SCORED, Facet.RESOLUTION, Facet.JUDGE_VERSION], period, zone, scope=scope
        ).items()
    ]


def _judge_versions(found: Totals) -> list[str]:
    """Results of 0.1.0 have no version, and no facet to say so."""
    named = found.of(Facet.JUDGE_VERSION)
    unnamed = {""} if added(named.values()).calls < found.get(Facet.SCORED).calls else set()
    return sorted(unnamed | {version for (version,) in named})


def _verdicts(found: Totals, kind: Facet, name: str) -> dict[str, Any]:
    passed, failed = found.get(kind, name, "pass"), found.get(kind, name, "fail")
    return {
        "pass_rate": pass_rate(passed, failed),
        "passed": passed.calls,
        "failed": failed.calls,
        "not_applicable": found.get(kind, name, "not_applicable").calls,
    }


def _listed_tags(cohort: Cohort, found: Totals) -> dict[str, int]:
    return {
        tag: total.calls
        for place, ((tag,), total) in enumerate(found.of(Facet.TAG).items())
        if place < TAGS_LISTED or tag in cohort.critical_tags
    }


def _nodes(found: Totals, listed_tags: dict[str, int]) -> list[NodeFigures]:
    tags = {
        node: {tag: calls for tag, calls in counts.items() if tag in listed_tags}
        for node, counts in _nested(found, Facet.NODE_TAG).items()
    }
    nodes = [
        NodeFigures(node_name=node, calls=total.calls, average_score=total.mean(), tags=tags.get(node, {}))
        for (node,), total in found.of(Facet.NODE).items()
    ]
    return sorted(nodes, key=lambda node: (node.average_score is None, node.average_score or -sum(node.tags.values())))


def _nested(found: Totals, kind: Facet) -> dict[str, dict[str, int]]:
    nested: dict[str, dict[str, int]] = defaultdict(dict)
    for (outer, inner), total in found.of(kind).items():
        nested[outer][inner] = total.calls
    return nested
