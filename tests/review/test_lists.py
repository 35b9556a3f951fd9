import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from cohorts.calls.models import Call
from scoring.review.lists import csv as result_csv
from scoring.review.sheet.actions import set_override
from tests.clients import signed_in
from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle
from tests.html import listed, url_of, words


@pytest.fixture
def cohort(workspace):
    cohort = add_cohort(workspace, criteria=[says("hello", critical=True), says("goodbye")])
    add_calls(
        workspace,
        a_call("good", "Hello and goodbye.", started_at="2026-03-01T10:00:00Z", agent_version="1"),
        a_call("half", "Hello, about your refund.", started_at="2026-03-02T10:00:00Z", agent=" night "),
        a_call("=rude", "Goodbye.", started_at="2026-03-03T10:00:00Z", agent_version="2"),
    )
    settle()
    return cohort


def test_filters_and_orders_choose_the_calls(pages, cohort):
    set_override(result=result_of(cohort, "half"), verdict="pass", actor="Test")
    for query, expected in [
        ({}, ["=rude", "half", "good"]),
        ({"sort": "oldest"}, ["good", "half", "=rude"]),
        ({"verdict": "pass"}, ["half", "good"]),
        ({"verdict": "pass", "reviewed": "false"}, ["good"]),
        ({"criterion": "goodbye"}, ["half"]),
        ({"agent": " night "}, ["half"]),
        ({"agent_version": "2"}, ["=rude"]),
        ({"q": "refunds"}, ["half"]),
        ({"q": "=rude"}, ["=rude"]),
        ({"since": "2026-03-02T11:00:00+01:00", "until": "2026-03-03T10:00:00Z"}, ["half"]),
    ]:
        assert listed(pages.get(url_of("cohort-calls", cohort, **query))) == expected, query


def test_a_filter_at_fault_is_named_and_lists_nothing(pages, cohort):
    for route, query, fault in [
        ("cohort-calls", {"since": "yesterday"}, "Since: Enter a valid date/time."),
        ("cohort-calls", {"until": "0001-01-01T00:00:00+14:00"}, "Until: Enter a time between"),
        ("cohort-csv", {"verdict": "maybe"}, "Verdict: Select a valid choice."),
        ("cohort", {"start_date": "2026-03-02", "end_date": "2026-03-01"}, "before the start date"),
        ("cohort-skipped", {"reason": "bored"}, "Reason: Select a valid choice."),
    ]:
        response = pages.get(url_of(route, cohort, **query))
        assert response.status_code == 400
        assert fault in words(response)
    for cursor in ("junk", f"{cohort.pk.hex}_", f"{cohort.pk.hex}_soon"):
        assert pages.get(url_of("cohort-calls", cohort, sort="newest", after=cursor)).status_code == 400


def test_the_csv_is_the_filtered_list_and_safe_in_a_spreadsheet(pages, cohort, monkeypatch):
    monkeypatch.setattr(result_csv, "BATCH", 1)
    set_override(result=result_of(cohort, "=rude"), verdict="fail", note="@SUM(A1)", actor="Test")
    pages.cookies["tz"] = "Asia/Tokyo"
    response = pages.get(url_of("cohort-csv", cohort, verdict="fail"))
    rude, half = csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig")))
    assert (rude["call_id"], rude["override_note"], rude["critical_failure"]) == ("'=rude", "'@SUM(A1)", "yes")
    assert (half["started_at"], half["criterion: goodbye"]) == ("2026-03-02T19:00:00+09:00", "fail")


def test_no_page_makes_a_query_a_row_or_counts_rows(pages, workspace, cohort):
    tabs = [url_of(route, cohort) for route in ("cohort", "cohort-calls", "cohort-questions", "cohort-skipped")]

    def queries():
        with CaptureQueriesContext(connection) as made:
            for url in (*tabs, reverse("calls", args=[workspace.slug]), reverse("cohorts", args=[workspace.slug])):
                assert pages.get(url).status_code == 200
        assert not [each for each in made if "COUNT(" in each["sql"]]
        return len(made)

    add_calls(workspace, a_call("brief", duration_seconds=1))
    queries()
    few = queries()
    add_cohort(workspace, "Second")
    add_calls(workspace, *(a_call(n, duration_seconds=n * 2) for n in range(20)))
    settle()
    assert queries() == few


def test_a_call_shows_each_cohorts_outcome(pages, workspace, cohort):
    add_cohort(workspace, "Sales", agents=["sales"])
    page = words(pages.get(url_of("call", Call.objects.get(external_id="good"))))
    assert "100 Pass" in page
    assert "Sales Another agent Skipped" in page


def test_the_workspace_list_searches_and_filters(pages, workspace, cohort):
    def found(**query):
        rows = pages.get(reverse("calls", args=[workspace.slug]), query).context["rows"]
        return [call.external_id for call, _ in rows]

    assert found() == ["=rude", "half", "good"]
    assert found(q="goodbye", end_date="2026-03-02") == found(q="good") == ["good"]
    assert found(agent="desk") == ["=rude", "good"]


def test_only_an_admin_deletes_a_call(pages, teammate, cohort):
    url = url_of("call-delete", Call.objects.get(external_id="good"))
    assert signed_in(teammate).post(url).status_code == 403
    assert "Deleted call good." in words(pages.post(url, follow=True))
    assert listed(pages.get(url_of("cohort-calls", cohort))) == ["=rude", "half"]
