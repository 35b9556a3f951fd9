from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from cohorts.releases import boost_periods
from qaproject.workspaces.access import MemberRequest
from scoring.accuracy.sampling.spread import sampling_of
from scoring.review.cohort.frame import find_cohort


def summary(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    """The overview's panel. It is empty for a cohort that scores every call."""
    cohort, now = find_cohort(request, cohort_id), timezone.now()
    boosts = boost_periods(cohort) if cohort.enabled and cohort.sample_rate < 100 else []
    context = {
        "cohort": cohort,
        "sampling": sampling_of(cohort, timezone.get_current_timezone()),
        "boost_ends": next((end for start, end in boosts if start <= now < end), None),
    }
    return render(request, "accuracy/sampling/summary.html", context)
