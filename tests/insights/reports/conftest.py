from datetime import date

import pytest

from scoring.insights.reports import tasks
from scoring.insights.reports.making import request_report
from scoring.insights.reports.models import Report
from tests.factories import a_call, add_calls, add_cohort, settle


def calls_on(workspace, day, good, bad=0, **fields):
    when = {"started_at": f"{day}T10:00:00Z", **fields}
    said = ["Hello, how can I help?"] * good + ["Yes?"] * bad
    calls = add_calls(workspace, *(a_call(f"{day}-{n}", text, **when) for n, text in enumerate(said)))
    settle()
    return calls


def made(workspace, first=date(2026, 3, 1), last=date(2026, 3, 31), **contents):
    report = request_report(workspace=workspace, start_date=first, end_date=last, actor="Test", **contents)
    tasks.make_reports()
    return Report.objects.get(pk=report.pk)


@pytest.fixture
def cohort(workspace):
    return add_cohort(workspace, step_review_enabled=False)


@pytest.fixture
def report(workspace, cohort):
    """Of March 2026, in which three calls of four passed."""
    calls_on(workspace, "2026-03-03", good=3, bad=1)
    return made(workspace)
