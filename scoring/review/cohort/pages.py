"""What an admin does to a cohort from its header. Each shows its effect before it has any."""

from uuid import UUID

from django.contrib import messages
from django.dispatch import receiver
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_http_methods

from cohorts.admin.cohort_admin import rubric_replaced
from cohorts.models import Cohort
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.models import Result
from scoring.pipeline import rescores
from scoring.pipeline.servers import server_for
from scoring.results.deletion import delete_cohort
from scoring.results.filters import PeriodFilter
from scoring.results.rollups import result_count
from scoring.review.cohort.frame import find_cohort
from scoring.review.formats import counted
from scoring.review.period_picker import render_filtered, viewer_zone

page_with_a_form = require_http_methods(["GET", "HEAD", "POST"])


@receiver(rubric_replaced)
def tell_what_is_rescored(*, request: MemberRequest, cohort: Cohort, **_: object) -> None:
    recent, older = rescores.split_by_window(cohort)
    text = f"Saved “{cohort}” as rubric {cohort.rubric_version}."
    if recent:
        when = "behind any live calls" if cohort.enabled else "once the cohort is on"
        text += f" {counted(recent, 'result')} from the last {counted(cohort.rescore_window_days, 'day')}"
        text += f" will be re-scored at no charge, {when}."
    else:
        text += " No result will be re-scored."
    if not older:
        messages.success(request, f"{text} None stays on an earlier rubric." if recent else text)
        return
    text += f" {counted(older, 'older result' if recent else 'result')} will stay on an earlier rubric"
    url = reverse("cohort-rescore", args=[cohort.workspace.slug, cohort.pk])
    messages.success(request, format_html('{}, unless you <a href="{}">re-score</a>.', text, url))


@roles(read=Role.ADMIN)
@page_with_a_form
def rescore_page(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort = find_cohort(request, cohort_id)
    form = PeriodFilter(request.POST if request.method == "POST" else request.GET)
    context = {"cohort": cohort, "judge": server_for(request.workspace, cohort.judge_model)}
    if not form.is_valid():
        return render_filtered(request, "review/rescore.html", form, context)
    period = form.period(viewer_zone())
    if request.method == "POST" and cohort.enabled:
        queued = rescores.rescore(cohort=cohort, period=period, actor=request.user)
        messages.success(request, f"{counted(queued, 'result')} will be scored again, behind any live calls.")
        return redirect(
            reverse("cohort", args=[request.workspace.slug, cohort.pk], query={"rescoring": queued} if queued else None)
        )
    return render_filtered(request, "review/rescore.html", form, {**context, "results": rescores.count(cohort, period)})


@roles(read=Role.ADMIN)
@page_with_a_form
def delete_page(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort = find_cohort(request, cohort_id)
    if request.method == "POST":
        delete_cohort(cohort=cohort, actor=request.user)
        messages.success(request, f"Deleted “{cohort}”.")
        return redirect("cohorts", request.workspace.slug)
    context = {
        "cohort": cohort,
        "results": result_count(cohort),
        "overrides": Result.objects.filter(cohort=cohort, override__isnull=False).count(),
    }
    return render(request, "review/delete.html", context)
