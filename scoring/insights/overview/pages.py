"""The Overview tab."""

from datetime import date
from uuid import UUID

from django.http import HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from cohorts.calls.models import Call
from cohorts.eligibility import SkipReason, week_of, week_range
from cohorts.models import Cohort
from qaproject.workspaces.access import MemberRequest
from scoring.insights.overview.figures import overview
from scoring.insights.overview.trend import chart_data, marks_of
from scoring.insights.themes.summaries import fix_these_first
from scoring.models import Skip
from scoring.results.filters import ScopeFilter
from scoring.results.periods import Period
from scoring.review.cohort.frame import cohort_frame
from scoring.review.lists.scope_picker import scope_context
from scoring.review.period_picker import render_filtered, viewer_zone

WEEKS_NAMED = 3
NODES_SHOWN = 100


@require_safe
def overview_tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    context, form = cohort_frame(request, cohort_id, "cohort"), ScopeFilter(request.GET)
    if form.is_valid():
        cohort, period, opened = context["cohort"], form.period(viewer_zone()), timezone.now()
        figures = overview(cohort, zone=viewer_zone(), period=period, scope=form.scope)
        counts, marks = figures.counts, marks_of(cohort, period, figures.trend, form.scope.agent)
        skipped = sum(counts.skipped.values())
        weeks = _weeks_cut_short(cohort, period) if SkipReason.WEEKLY_MAX in counts.skipped else []
        context |= fix_these_first(cohort, period, form.scope)
        context |= scope_context(cohort, form) | {
            "figures": figures,
            "nodes": figures.nodes[:NODES_SHOWN],
            "opened": opened.isoformat(),
            "marks": marks,
            "chart": chart_data(figures.trend, marks, cohort.pass_threshold),
            "skipped": skipped,
            "all_calls": counts.scored + counts.provisional + counts.pending + counts.error + skipped,
            "weeks_cut_short": weeks[:WEEKS_NAMED],
            "more_weeks": len(weeks) > WEEKS_NAMED,
            "has_calls": bool(counts.scored) or Call.objects.filter(workspace=request.workspace).exists(),
        }
    return render_filtered(request, "insights/overview/tab.html", form, context)


def _weeks_cut_short(cohort: Cohort, period: Period) -> list[date]:
    """The latest Mondays, and one more than are named. Each is one hop in an index."""
    left_out = Skip.objects.filter(cohort=cohort, reason=SkipReason.WEEKLY_MAX).order_by("-call_time")
    mondays: list[date] = []
    while len(mondays) <= WEEKS_NAMED:
        latest = left_out.filter(period.contains("call_time")).values_list("call_time", flat=True).first()
        if latest is None:
            break
        mondays.append(week_of(latest, cohort.workspace.zone))
        period = Period(period.start, week_range(mondays[-1], cohort.workspace.zone)[0])
    return mondays
