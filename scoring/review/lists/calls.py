"""The workspace's calls, and what each cohort made of them."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from cohorts.calls.models import AgentVersion, Call
from qaproject.common.keyset import Order
from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Activity
from scoring.results.deletion import delete_calls
from scoring.results.documents import HEAVY_CALL_FIELDS
from scoring.results.filters import PeriodFilter, exact_name, words
from scoring.results.outcomes import outcomes_of
from scoring.results.search import CallSearch
from scoring.review.lists.filter_bar import MAX_OPTIONS
from scoring.review.period_picker import render_filtered, viewer_zone
from scoring.review.transcript import sections_of

NEWEST = Order("Newest first", Call, "started_at", descending=True)
# A cohort that has yet to check a call needs its extracted facts to say whether it will take it.
UNLISTED_FIELDS = [name for name in HEAVY_CALL_FIELDS if name not in ("extracted", "metadata")]


class CallQuery(PeriodFilter):
    q = words()
    agent = exact_name()


@require_safe
def call_list(request: MemberRequest) -> HttpResponse:
    workspace, form = request.workspace, CallQuery(request.GET)
    if not form.is_valid():
        return render_filtered(request, "review/calls.html", form, {})
    calls = Call.objects.filter(form.period(viewer_zone()).contains("started_at"), workspace=workspace)
    if text := form.cleaned_data["q"]:
        calls = calls.filter(CallSearch(workspace.pk, text).condition())
    if agent := form.cleaned_data["agent"]:
        calls = calls.filter(agent=agent)
    page = NEWEST.page(calls.defer(*UNLISTED_FIELDS), request.GET)
    outcomes = outcomes_of(workspace, page.rows)
    agents = AgentVersion.objects.filter(workspace=workspace).values_list("agent", flat=True).distinct()
    context = {
        "page": page,
        "rows": [(call, outcomes[call.pk]) for call in page.rows],
        "agents": sorted({*agents.order_by("agent")[:MAX_OPTIONS], agent} - {""}),
        "filtered": any(form.cleaned_data.values()),
    }
    return render_filtered(request, "review/calls.html", form, context)


@require_safe
def call_page(request: MemberRequest, call_id: UUID) -> HttpResponse:
    call = get_object_or_404(Call, workspace=request.workspace, pk=call_id)
    context = {"call": call, "outcomes": outcomes_of(request.workspace, [call])[call.pk], "sections": sections_of(call)}
    return render(request, "review/call.html", context)


@require_POST
def delete_call(request: MemberRequest, call_id: UUID) -> HttpResponse:
    call = get_object_or_404(Call, workspace=request.workspace, pk=call_id)
    delete_calls(workspace=request.workspace, call_ids=[call.pk])
    Activity.record(workspace=request.workspace, actor=request.user, action=f"Deleted call {call.external_id}")
    messages.success(request, f"Deleted call {call.external_id}.")
    return redirect("calls", request.workspace.slug)
