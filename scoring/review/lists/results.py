"""The Calls tab: a cohort's results, their CSV, and the calls that it skipped."""

from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.db.models import Prefetch
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from cohorts.calls.models import Call
from cohorts.eligibility import SkipReason
from cohorts.models import Cohort
from qaproject.common.keyset import Order
from qaproject.workspaces.access import MemberRequest
from scoring.models import Skip
from scoring.results.documents import HEAVY_CALL_FIELDS
from scoring.results.facets import Facet
from scoring.results.filters import ScopeFilter
from scoring.results.queues import QUEUES, waiting
from scoring.results.rollups import totals
from scoring.review.cohort.frame import cohort_frame, find_cohort
from scoring.review.lists import filter_bar
from scoring.review.lists.csv import results_csv
from scoring.review.lists.listing import ResultList
from scoring.review.lists.query import ORDERS, ResultQuery, load_details
from scoring.review.lists.scope_picker import scope_context
from scoring.review.lists.trail import sheet_url
from scoring.review.period_picker import render_filtered, viewer_zone

NEWEST_SKIPS = Order("Newest first", Skip, "call_time", descending=True)


class SkipFilter(ScopeFilter):
    reason = forms.ChoiceField(choices=SkipReason.choices, required=False)


@require_safe
def calls_tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    context, query = cohort_frame(request, cohort_id, "cohort-calls"), ResultQuery(request.GET)
    if query.is_valid():
        context |= _listing(request, context["cohort"], query)
    return render_filtered(request, "review/results.html", query, context)


@require_safe
def calls_csv(request: MemberRequest, cohort_id: UUID) -> HttpResponseBase:
    cohort, query = find_cohort(request, cohort_id), ResultQuery(request.GET)
    return results_csv(request, cohort, query) if query.is_valid() else calls_tab(request, cohort_id)


@require_safe
def skipped_calls(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    context, form = cohort_frame(request, cohort_id, "cohort-calls"), SkipFilter(request.GET)
    if form.is_valid():
        cohort, period = context["cohort"], form.period(viewer_zone())
        context |= scope_context(cohort, form)
        found = totals(cohort, [Facet.SKIP], period, scope=form.scope).of(Facet.SKIP)
        reasons = {reason: total.calls for (reason,), total in found.items()}
        reason = form.cleaned_data["reason"] or next(iter(reasons), "")
        skips = Skip.objects.filter(period.contains("call_time"), cohort=cohort, reason=reason, **context["scope"])
        calls = Prefetch("call", Call.objects.defer(*HEAVY_CALL_FIELDS))
        page = NEWEST_SKIPS.page(skips.prefetch_related(calls), request.GET)
        context |= {"reasons": reasons, "reason": reason, "page": page}
    return render_filtered(request, "review/skipped.html", form, context)


def _listing(request: MemberRequest, cohort: Cohort, query: ResultQuery) -> dict[str, Any]:
    page, length = ResultList(query, cohort).page(request.GET)
    load_details(page.rows, cohort)
    now = timezone.now()
    return {
        "page": page,
        "rows": [(result, sheet_url(request.workspace, result, query, now)) for result in page.rows],
        "length": length,
        "menus": filter_bar.menus(cohort, query),
        "chips": filter_bar.chips(cohort, query),
        "queues": [(name, QUEUES[name], calls) for name, calls in waiting(cohort).items()],
        "orders": ORDERS,
        "filtered": bool(query.chosen.keys() - {"sort"}),
        "start_url": f"{reverse('sheet-next', args=[request.workspace.slug, cohort.pk])}?{urlencode(query.chosen)}",
        "csv_url": f"{reverse('cohort-csv', args=[request.workspace.slug, cohort.pk])}?{urlencode(query.chosen)}",
    }
