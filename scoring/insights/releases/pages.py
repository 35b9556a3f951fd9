"""The Releases tab."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from qaproject.workspaces.access import MemberRequest
from scoring.insights.releases.query import ComparisonQuery
from scoring.insights.releases.report import ComparisonReport, Movement, report
from scoring.insights.releases.sides import batches_of
from scoring.insights.releases.versions import latest_releases, scored_versions
from scoring.results.percentages import Estimate
from scoring.review.cohort.frame import cohort_frame

RELEASES_LISTED = 20


@dataclass(frozen=True)
class Movements:
    criteria: list[Movement]
    steps: list[Movement]
    tags: list[Movement]

    @property
    def count(self) -> int:
        return len(self.criteria) + len(self.steps) + len(self.tags)


def tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    """Opens on the newest release."""
    frame = cohort_frame(request, cohort_id, "releases")
    cohort = frame["cohort"]
    batches = batches_of(cohort)
    versions = scored_versions(cohort, batches)
    releases = latest_releases(versions, limit=RELEASES_LISTED)
    asked = {name: request.GET[name] for name in ComparisonQuery.base_fields if name in request.GET}
    if not asked and releases:
        old, new = releases[0].baseline, releases[0].candidate
        asked = {"agent": new.agent, "baseline": old.name, "candidate": new.name}
    query = ComparisonQuery(asked)
    context: dict[str, Any] = {
        "asked": asked,
        "by_date": "date" in asked or not releases,
        "has_results": bool(batches),
        "agents": sorted({batch.agent for batch in batches} - {""}),
        "versions": list(dict.fromkeys(each.name for own in versions.values() for each in reversed(own))),
        "releases": [(each, Estimate.of(each.comparison.outcome.interval)) for each in releases],
    }
    if query.is_valid():
        found = report(cohort, query.compare(cohort, timezone.get_current_timezone()))
        context |= {
            "comparison": found,
            "moved": _movements(found, moved=True),
            "steady": _movements(found, moved=False),
        }
    elif any(asked.values()):
        context["faults"] = list(dict.fromkeys(fault for faults in query.errors.values() for fault in faults))
    return render(request, "insights/releases/tab.html", frame | context)


def _movements(found: ComparisonReport, *, moved: bool) -> Movements:
    lists = found.criteria, found.steps, found.tags
    return Movements(*([each for each in own if (each.verdict in ("better", "worse")) == moved] for own in lists))
