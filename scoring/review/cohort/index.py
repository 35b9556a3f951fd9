"""A workspace's first page: its cohorts, or the way to a first one."""

from dataclasses import dataclass
from typing import Self

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from cohorts.calls.models import Call
from cohorts.models import Cohort
from cohorts.starters import STARTERS
from qaproject.workspaces.access import MemberRequest
from scoring.models import JudgeKind, Status
from scoring.results.facets import Facet
from scoring.results.rollups import Totals, pass_rate, totals_by_cohort

KINDS = (Facet.SCORED, Facet.STANDING, Facet.RESOLUTION, Facet.CRITICAL, Facet.JUDGE, Facet.STATUS)


@dataclass(frozen=True)
class CohortSummary:
    cohort: Cohort
    calls: int
    average_score: float | None
    pass_rate: float | None
    resolution_rate: float | None
    critical_failures: int
    offline: int
    provisional: int
    pending: int
    errors: int

    @classmethod
    def of(cls, cohort: Cohort, found: Totals) -> Self:
        return cls(
            cohort=cohort,
            calls=found.get(Facet.SCORED).calls,
            average_score=found.get(Facet.SCORED).mean(),
            pass_rate=pass_rate(*found.verdicts(cohort.pass_threshold)),
            resolution_rate=found.get(Facet.RESOLUTION).mean(),
            critical_failures=found.get(Facet.CRITICAL).calls,
            offline=found.get(Facet.JUDGE, JudgeKind.OFFLINE).calls,
            provisional=found.get(Facet.STATUS, Status.PROVISIONAL).calls,
            pending=found.get(Facet.STATUS, Status.PENDING).calls,
            errors=found.get(Facet.STATUS, Status.ERROR).calls,
        )


@require_safe
def cohort_list(request: MemberRequest) -> HttpResponse:
    cohorts = list(request.workspace.cohort_set.order_by("name"))
    found = totals_by_cohort(cohorts, KINDS)
    context = {
        "summaries": [CohortSummary.of(cohort, found[cohort.pk]) for cohort in cohorts],
        "has_calls": Call.objects.filter(workspace=request.workspace).exists(),
        "starters": STARTERS,
    }
    return render(request, "review/cohorts.html", context)
