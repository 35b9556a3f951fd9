"""Finding a call to quote, and picking its turns."""

import re
from typing import cast
from uuid import UUID

from django import forms
from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from cohorts.calls.models import Call
from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role, Workspace
from scoring.insights.reports import quotes
from scoring.insights.reports.forms import QuoteForm
from scoring.insights.reports.models import Report
from scoring.insights.reports.pages import find_report, posted
from scoring.models import Result, with_verdict
from scoring.review.cohort.pages import page_with_a_form

AN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
COHORTS_OFFERED, CALLS_OFFERED, CALLS_READ = 5, 4, 500


@roles(read=Role.ADMIN)
@require_safe
def choose_call(request: MemberRequest, report_id: UUID) -> HttpResponse:
    report, wanted = find_report(request, report_id), request.GET.get("call", "").replace("\0", "").strip()[:2000]
    if wanted and (call := _named_call(request.workspace, wanted)):
        return redirect("report-quote", request.workspace.slug, report.pk, call)
    context = {"report": report, "wanted": wanted, "offered": _worth_quoting(report)}
    return render(request, "insights/reports/choose_call.html", context)


@roles(read=Role.ADMIN)
@page_with_a_form
def pick_turns(request: MemberRequest, report_id: UUID, call_id: UUID) -> HttpResponse:
    report, call = find_report(request, report_id), get_object_or_404(request.workspace.call_set, pk=call_id)
    form, lines = QuoteForm(posted(request)), quotes.lines_of(call)
    cast(forms.ChoiceField, form.fields["turns"]).choices = [(line.turn, "") for line in lines]
    if form.is_valid():
        with form.showing_refusals():
            quotes.add_quote(report=report, call=call, actor=request.user, **form.cleaned_data)
            return redirect(f"{report.get_absolute_url()}#quotes")
    ticked = getattr(form, "cleaned_data", {}).get("turns", [])
    context = {"report": report, "call": call, "form": form, "lines": lines, "ticked": ticked, "most": quotes.MAX_TURNS}
    return render(request, "insights/reports/pick_turns.html", context)


@require_POST
def remove(request: MemberRequest, report_id: UUID, quote_id: UUID) -> HttpResponse:
    report = find_report(request, report_id)
    quotes.remove_quote(quote=get_object_or_404(report.quotes, pk=quote_id), actor=request.user)
    return redirect(report)


def _named_call(workspace: Workspace, wanted: str) -> UUID | None:
    """By the platform's id, or by the address of its sheet or page."""
    ids = AN_ID.findall(wanted)
    of_sheets = list(Result.objects.of(workspace).filter(pk__in=ids).values_list("call", flat=True))
    calls = Call.objects.filter(Q(external_id=wanted) | Q(pk__in=ids + of_sheets), workspace=workspace)
    return calls.values_list("pk", flat=True).first()


def _worth_quoting(report: Report) -> list[Result]:
    """The worst and the best among the period's latest calls."""
    offered: list[Result] = []
    for cohort in report.chosen_cohorts[:COHORTS_OFFERED]:
        in_period = cohort.results.filter(report.days.period(report.zone).contains("call_time")).scored()
        latest = cohort.results.filter(pk__in=in_period.order_by("-call_time").values("pk")[:CALLS_READ])
        shown = latest.annotate(external_id=F("call__external_id")).select_related("evaluation")
        for passed, order in ((False, "standing"), (True, "-standing")):
            offered += shown.filter(with_verdict(passed, cohort.pass_threshold)).order_by(order)[:CALLS_OFFERED]
    return offered
