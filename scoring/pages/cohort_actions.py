"""What an admin does to a cohort from its header. Each shows its effect before it has any."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.deletion import delete_cohort
from scoring.insights.calibration import calibrate
from scoring.insights.rollups import result_count
from scoring.models import Result
from scoring.pages.cohort_frame import find_cohort
from scoring.pages.period_picker import render_filtered, viewer_zone
from scoring.pipeline import rescoring
from scoring.pipeline.judges import judge_for
from scoring.result_filters import PeriodFilter
from scoring.templatetags.review import counted

page_with_a_form = require_http_methods(["GET", "HEAD", "POST"])


@roles(read=Role.ADMIN)
@page_with_a_form
def calibrate_page(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort = find_cohort(request, cohort_id)
    try:
        preview = calibrate(cohort=cohort, apply=False, actor=request.user)
    except ValidationError as error:
        return render(request, "review/calibrate.html", {"cohort": cohort, "refusal": error.messages[0]}, status=400)
    if request.method == "POST":
        if request.POST.get("threshold") == f"{preview.threshold:g}":
            applied = calibrate(cohort=cohort, apply=True, actor=request.user)
            changed = counted(applied.flips, "verdict")
            messages.success(request, f"The threshold is now {applied.threshold:g}. {changed} changed.")
            return redirect("cohort", request.workspace.slug, cohort.pk)
        messages.warning(
            request, "The overrides changed since that preview, so nothing was applied. Here is a new one."
        )
    return render(request, "review/calibrate.html", {"cohort": cohort, "preview": preview})


@roles(read=Role.ADMIN)
@page_with_a_form
def rescore_page(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort = find_cohort(request, cohort_id)
    form = PeriodFilter(request.POST if request.method == "POST" else request.GET)
    context = {"cohort": cohort, "judge": judge_for(request.workspace, cohort.judge_model)}
    if not form.is_valid():
        return render_filtered(request, "review/rescore.html", form, context)
    period = form.period(viewer_zone())
    if request.method == "POST" and cohort.enabled:
        queued = rescoring.rescore(cohort=cohort, period=period, actor=request.user)
        messages.success(request, f"{counted(queued, 'result')} will be scored again, behind any live calls.")
        return redirect("cohort", request.workspace.slug, cohort.pk)
    return render_filtered(
        request, "review/rescore.html", form, {**context, "results": rescoring.count(cohort, period)}
    )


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
