from uuid import UUID

from django import forms
from django.http import HttpResponseBadRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils import timezone

from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Role
from scoring.results.filters import ResultFilter
from scoring.review.exports.lines import CallExportFilter, export_calls, export_results


def calls(request: MemberRequest) -> HttpResponseBase:
    if not (query := CallExportFilter(request.GET)).is_valid():
        return _refusal(query)
    return export_calls(request.workspace, query.calls(request.workspace, timezone.get_current_timezone()))


def results(request: MemberRequest, cohort_id: UUID) -> HttpResponseBase:
    cohort = get_object_or_404(request.workspace.cohort_set, pk=cohort_id)
    if not (query := ResultFilter(request.GET)).is_valid():
        return _refusal(query)
    found = query.results(cohort, timezone.get_current_timezone())
    return export_results(cohort, found, internal=request.membership.may(Role.REVIEWER))


def _refusal(query: forms.Form) -> HttpResponseBadRequest:
    return HttpResponseBadRequest(query.errors.as_text(), content_type="text/plain; charset=utf-8")
