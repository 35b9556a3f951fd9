from datetime import date
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as some

from scoring.accuracy.audits import draw
from scoring.accuracy.audits.actions import save_label
from scoring.insights.reports import making, tasks
from scoring.insights.reports.days import DAY, MOST_STRETCHES, Days
from scoring.insights.reports.models import Report
from scoring.pipeline.tasks import sweep
from scoring.results.deletion import delete_calls, delete_cohort, purge_some
from tests.factories import a_call, add_calls, add_cohort, change_cohort, says, settle
from tests.insights.reports.conftest import calls_on, made

MARCH = {"start_date": "2026-03-01", "end_date": "2026-03-31"}


def test_a_month_is_set_against_the_month_before_and_accounts_for_every_call(api, pages, workspace, cohort):
    add_cohort(workspace, "Lenient", pass_threshold=0)
    add_cohort(workspace, "Idle", agents=["other"])
    calls_on(workspace, "2026-01-31", good=5)
    calls_on(workspace, "2026-02-01", good=10, bad=30, agent_version="1")
    calls_on(workspace, "2026-03-31", good=36, bad=4, agent_version="2")
    calls_on(workspace, "2026-03-05", good=2, duration_seconds=3)
    calls_on(workspace, "2026-04-01", good=0, bad=5, agent_version="2")
    add_calls(workspace, a_call("waiting", started_at="2026-03-09T10:00:00Z"))

    asked = api.post("/qa/reports", MARCH)
    assert (asked.status_code, asked.json()["pending"]) == (201, True) and "cohorts" not in asked.json()
    tasks.make_reports()
    found = api.get(f"/qa/reports/{asked.json()['id']}").json()
    assert [found[f"calls_{name}"] for name in ("received", "received_before", "reviewed")] == [43, 40, 40]
    bookings, lenient = found["cohorts"]
    assert (bookings["pass_rate"], bookings["before"]["pass_rate"], bookings["pass_rate_change"]) == (90, 25, "better")
    assert (lenient["pass_rate"], lenient["pass_rate_change"]) == (100, "no_clear_difference")
    assert (bookings["skipped"], bookings["unfinished"], bookings["audited_pass_rate"]) == ({"too_short": 2}, 1, None)
    assert [each["pass_rate"] for each in bookings["trend"]] == [None] * 30 + [90]
    (release,) = bookings["releases"]
    assert (release["version"], release["pass_rate"], release["verdict"]) == ("2", 90, "better")
    text = " ".join(pages.get(found["url"]).text.split())
    assert "90.0% of calls met the standard. That is a real improvement on 25.0%" in text
    assert "36 passed and 4 failed" in text and "too short (2)" in text and "1 call still awaited review" in text


def test_it_stays_as_made(api, workspace, cohort, report):
    frozen = api.get(f"/qa/reports/{report.pk}").json()
    assert frozen["cohorts"][0]["pass_rate"] == 75
    calls_on(workspace, "2026-03-04", good=0, bad=9)
    change_cohort(cohort, name="Renamed", pass_threshold=0)
    delete_calls(workspace=workspace, call_ids=list(workspace.call_set.values_list("pk", flat=True)))
    delete_cohort(cohort=cohort, actor="Test")
    while purge_some():
        pass
    tasks.make_reports()
    assert api.get(f"/qa/reports/{report.pk}").json() == frozen


def test_periods_under_different_rubrics_are_not_called_better(workspace, cohort):
    calls_on(workspace, "2026-02-10", good=0, bad=35)
    change_cohort(cohort, criteria=[says("yes")], rescore_window_days=0)
    sweep()
    calls_on(workspace, "2026-03-10", good=0, bad=35)
    (part,) = made(workspace).figures.cohorts
    assert (part.before.pass_rate, part.pass_rate, part.pass_rate_change) == (0, 100, "not_comparable")


def test_days_follow_the_workspaces_zone(workspace, cohort):
    workspace.time_zone = "America/Los_Angeles"
    workspace.save()
    add_calls(workspace, a_call(1, started_at="2026-04-01T06:59:00Z"), a_call(2, started_at="2026-04-01T07:00:00Z"))
    settle()
    figures = made(workspace).figures
    assert (figures.calls_received, figures.calls_reviewed, figures.calls_received_before) == (1, 1, 0)


def test_the_audited_rate_is_shown_only_for_a_period_that_it_covers(api, pages, workspace, cohort, monkeypatch):
    monkeypatch.setattr(draw, "random", Random(1))
    calls_on(workspace, "2026-03-03", good=20, bad=10)
    for _ in range(12):
        save_label(audit=draw.draw(cohort=cohort, reviewer="Test"), passed=True, criteria={})
    report, on_the_tab = made(workspace), api.get(f"/qa/cohorts/{cohort.pk}/accuracy").json()["audited_pass_rate"]
    audited = report.figures.cohorts[0].audited_pass_rate
    assert audited.model_dump(include=set(on_the_tab)) == on_the_tab and audited.low < audited.high
    assert f"between {audited.low}% and" in " ".join(pages.get(report.get_absolute_url()).text.split())
    assert made(workspace, date(2026, 4, 1), date(2026, 4, 30)).figures.cohorts[0].audited_pass_rate is None


def test_a_report_on_one_agents_cohort_tells_nothing_of_the_others(pages, workspace):
    ours = add_cohort(workspace, "Ours", agents=["desk"])
    add_cohort(workspace, "Rival")
    calls_on(workspace, "2026-03-03", good=2)
    calls_on(workspace, "2026-03-04", good=7, agent="rival-line")
    report = made(workspace, cohort_ids=[ours.pk])
    assert report.figures.calls_received == 2 and "rival" not in pages.get(report.get_absolute_url()).text.lower()


def test_bad_requests_are_refused(api, other_workspace):
    theirs = add_cohort(other_workspace)
    for body, field in [
        ({"start_date": "2026-03-01"}, "end_date"),
        (MARCH | {"end_date": "2026-02-01"}, "end_date"),
        (MARCH | {"start_date": "0001-01-01"}, "start_date"),
        (MARCH | {"cohort_ids": [str(theirs.pk)]}, "cohort_ids"),
        (MARCH | {"cohorts": []}, "cohorts"),
    ]:
        assert list(api.post("/qa/reports", body).json()) == [field]
    widest = {"start_date": "1980-01-01", "end_date": "2299-12-31"}
    assert [api.post("/qa/reports", widest).status_code for _ in range(6)] == [201] * 5 + [400]
    tasks.make_reports()
    assert Report.objects.filter(content__isnull=False).count() == 5


def test_a_failed_report_says_so_and_holds_up_no_other(api, workspace, other_workspace, cohort, monkeypatch):
    monkeypatch.setattr(making.Gathering, "figures", lambda _: 1 / 0)
    broken = made(workspace)
    assert made(other_workspace).figures.cohorts == []
    for _ in range(3):
        Report.objects.filter(pk=broken.pk).exclude(due_at=None).update(due_at=broken.created_at)
        tasks.make_reports()
    found = api.get(f"/qa/reports/{broken.pk}").json()
    assert not found["pending"] and "ZeroDivisionError" in found["error"]


@pytest.mark.parametrize(
    ("first", "last", "name", "before"),
    [
        ("2026-03-01", "2026-03-31", "March 2026", "February 2026"),
        ("2026-01-01", "2026-03-31", "January 1 to March 31, 2026", "October 1 to December 31, 2025"),
        ("2026-01-05", "2026-01-11", "January 5 to 11, 2026", "December 29, 2025 to January 4, 2026"),
        ("2026-03-01", "2026-03-01", "March 1, 2026", "February 28, 2026"),
    ],
)
def test_the_period_before(first, last, name, before):
    days = Days(date.fromisoformat(first), date.fromisoformat(last))
    assert (str(days), str(days.before)) == (name, before)


@given(some.dates(date(1980, 1, 1), date(2100, 1, 1)), some.integers(0, 5000))
def test_a_trend_covers_each_day_once(first, more):
    days = Days(first, first + more * DAY)
    parts = list(days.stretches())
    assert len(parts) <= MOST_STRETCHES and sum(part.length for part in parts) == days.length
    assert (parts[0].first, parts[-1].last) == (days.first, days.last)
