"""The Releases tab."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from qaproject.workspaces.access import MemberRequest
from scoring.insights.releases.comparison import compare
from scoring.insights.releases.query import ComparisonQuery
from scoring.insights.releases.report import ComparisonReport, Movement, report
from scoring.insights.releases.sides import batches_of
from scoring.insights.releases.topics import RESOLUTION, SCORE
from scoring.insights.releases.versions import Version, latest_releases, scored_versions
from scoring.results.percentages import Estimate
from scoring.review.cohort.frame import cohort_frame

RELEASES_LISTED = 20


@dataclass(frozen=True)
class ChangeGroup:
    title: str
    kind: str
    rows: list[Movement]


def tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    """Opens on the newest release, of the chosen agent if there is one."""
    frame = cohort_frame(request, cohort_id, "releases")
    cohort = frame["cohort"]
    batches = batches_of(cohort)
    versions = scored_versions(cohort, batches)
    asked = {name: request.GET[name] for name in ComparisonQuery.base_fields if name in request.GET}
    releases = latest_releases(versions, limit=RELEASES_LISTED)
    if asked.keys() <= {"agent"}:
        for newest in latest_releases(_of_agent(versions, asked.get("agent")), limit=1):
            agent = asked.get("agent", newest.candidate.agent)
            asked = {"agent": agent, "baseline": newest.baseline.name, "candidate": newest.candidate.name}
    query = ComparisonQuery(asked)
    chosen = [query.sides(cohort, timezone.get_current_timezone(), batches)] if query.is_valid() else []
    comparisons = compare(cohort, [each.sides for each in releases] + chosen)
    offered = (each.name for own in _of_agent(versions, asked.get("agent")).values() for each in reversed(own))
    context: dict[str, Any] = {
        "asked": asked,
        "by_date": "date" in asked or not releases,
        "has_results": bool(batches),
        "agents": sorted({batch.agent for batch in batches} - {""}),
        "versions": list(dict.fromkeys(offered)),
        "releases": [
            (release, found, Estimate.of(found.passes.outcome.interval))
            for release, found in zip(releases, comparisons, strict=False)
        ],
        "calls_url": reverse("cohort-calls", args=[request.workspace.slug, cohort.pk]),
    }
    if chosen:
        found = report(cohort, comparisons[-1])
        steady = _groups(found, moved=False)
        context |= {
            "comparison": found,
            "movers": comparisons[-1].movers,
            "moved": _groups(found, moved=True),
            "steady": steady,
            "steady_count": sum(len(group.rows) for group in steady),
        }
    elif any(value for name, value in asked.items() if name != "agent"):
        context["faults"] = list(dict.fromkeys(fault for faults in query.errors.values() for fault in faults))
    return render(request, "insights/releases/tab.html", frame | context)


def _of_agent(versions: dict[str, list[Version]], agent: str | None) -> dict[str, list[Version]]:
    return {agent: versions.get(agent, [])} if agent else versions


def _groups(found: ComparisonReport, *, moved: bool) -> list[ChangeGroup]:
    overall = (RESOLUTION.name, SCORE.name)
    every = [
        ("The whole call", "overall", [each for each in found.measures if each.name in overall]),
        ("Themes: calls that have it", "share", found.themes),
        ("Criteria: calls that pass", "share", found.criteria),
        ("Metrics: average score out of 100", "metric", [each for each in found.measures if each.name not in overall]),
        ("Steps: average score out of 100", "score", found.steps),
        ("Tags: calls that have it", "share", found.tags),
    ]
    groups = (
        ChangeGroup(title, kind, [each for each in rows if (each.verdict in ("better", "worse")) == moved])
        for title, kind, rows in every
    )
    return [group for group in groups if group.rows]
