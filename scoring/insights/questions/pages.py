"""The Top questions tab."""

from uuid import UUID

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from qaproject.workspaces.access import MemberRequest
from scoring.insights.questions.top import MAX_LIMIT, top_questions
from scoring.results.filters import PeriodFilter
from scoring.review.cohort.frame import cohort_frame
from scoring.review.period_picker import render_filtered, viewer_zone


@require_safe
def questions_tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    context, form = cohort_frame(request, cohort_id, "cohort-questions"), PeriodFilter(request.GET)
    if form.is_valid():
        context["questions"] = top_questions(context["cohort"], limit=MAX_LIMIT, period=form.period(viewer_zone()))
    return render_filtered(request, "insights/questions.html", form, context)
