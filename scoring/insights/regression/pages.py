"""The page that shows regression tests and offers their file."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from cohorts.calls.store import masked_text
from cohorts.models import Cohort
from qaproject.workspaces.access import MemberRequest
from scoring.insights.regression.exports import CallExportQuery, ExportQuery, ThemeExportQuery
from scoring.insights.regression.failed_calls import FailedCall, result_faults
from scoring.insights.regression.targets import TARGETS
from scoring.insights.regression.targets.target import defused, script
from scoring.insights.themes.pages import find_theme
from scoring.results.locks import find_result

# A call's own platform is known from the link to it there.
PLATFORM_HOSTS = {"retellai.com": "retell", "vapi.ai": "vapi", "elevenlabs.io": "elevenlabs", "livekit.io": "livekit"}
TURNS_SHOWN = 4


@require_safe
def call_tests(request: MemberRequest, result_id: UUID) -> HttpResponse:
    result = find_result(request.workspace.pk, result_id)
    query = CallExportQuery(_asked(request, result.call.trace_url))
    failures = query.failures(result) if query.is_valid() else []
    context = {
        "subject": result.call.external_id,
        "subject_url": reverse("sheet", args=[request.workspace.slug, result.pk]),
        "faults": result_faults(result),
        "tested": failures[0].fault if failures else None,
    }
    return _page(request, result.cohort, query, failures, context)


@require_safe
def theme_tests(request: MemberRequest, theme_id: UUID) -> HttpResponse:
    theme = find_theme(request, theme_id)
    trace_url = theme.occurrences.order_by("-call_time").values_list("result__call__trace_url", flat=True).first()
    query = ThemeExportQuery(_asked(request, trace_url))
    failures = query.failures(theme) if query.is_valid() else []
    return _page(
        request, theme.cohort, query, failures, {"subject": theme.title, "subject_url": theme.get_absolute_url()}
    )


def _asked(request: MemberRequest, trace_url: str | None) -> dict[str, str]:
    own = next((name for host, name in PLATFORM_HOSTS.items() if host in (trace_url or "")), "promptfoo")
    return {"target": own, **request.GET.dict()}


def _page(
    request: MemberRequest, cohort: Cohort, query: ExportQuery, failures: Sequence[FailedCall], context: dict[str, Any]
) -> HttpResponse:
    context |= {"cohort": cohort, "query": query, "targets": TARGETS}
    if query.is_valid():
        export = query.export(cohort, failures)
        target, tests = export.target, export.document.tests
        text = target.file(defused(f"CallQA: {masked_text(cohort.workspace, context['subject'])}"), tests)
        withheld = export.document.may_run_real_tools and "all_tools" not in request.GET
        if tests and "download" in request.GET and not withheld:
            attachment = content_disposition_header(True, target.file_name) or ""
            return HttpResponse(text, "text/plain; charset=utf-8", headers={"Content-Disposition": attachment})
        cases = [(case, script((case.history or [])[-TURNS_SHOWN:])) for case in export.cases]
        context |= {"export": export, "file": text, "withheld": withheld, "cases": cases}
    return render(request, "insights/regression/tests.html", context)
