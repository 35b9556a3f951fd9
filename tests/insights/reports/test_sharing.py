import re
import smtplib
from datetime import UTC, datetime, timedelta

import pytest
from django.core.mail import EmailMessage
from django.test import Client
from django.utils import timezone

from qaproject.workspaces.members import remove_member
from qaproject.workspaces.models import Notice, Role
from scoring.insights.reports import tasks
from scoring.insights.reports.models import Link, Report, Schedule
from scoring.notifications.alerts.tasks import evaluate_alerts
from scoring.operations.workspaces.deletion import delete_workspace
from scoring.results.deletion import delete_cohort
from tests.clients import api_client, signed_in
from tests.insights.reports.conftest import calls_on
from tests.operations.tables import tables_holding


@pytest.fixture(autouse=True)
def lasting_sessions(settings):
    settings.SESSION_COOKIE_AGE = 10**9


@pytest.fixture
def beat(monkeypatch):
    """Moves to a UTC month, day and hour of 2031, whose 3 March is a Monday, and runs the two tasks."""

    def run(*moment):
        monkeypatch.setattr(timezone, "now", lambda: datetime(2031, *moment, tzinfo=UTC))
        tasks.make_reports()
        tasks.mail_reports()

    run(3, 5)
    return run


def test_a_link_opens_one_report_to_anyone_until_it_expires_or_is_revoked(api, workspace, owner, teammate, report):
    links = f"/qa/reports/{report.pk}/links"
    brief, revoked, kept = (api.post(links, {"days": days}).json() for days in (1, 30, 365))
    page = Client().get(brief["url"])
    assert "75.0% of calls met the standard" in page.text and "/w/clinic" not in page.text
    assert "no-store" in page["Cache-Control"] and page["Referrer-Policy"] == "no-referrer"
    assert owner.email not in page.text and tables_holding(brief["url"].split("/")[-2]) == set()
    assert api_client(workspace, Role.REVIEWER).get(links).status_code == 403
    assert "/shared/" not in signed_in(teammate).get(report.get_absolute_url()).text

    Link.objects.filter(pk=brief["id"]).update(expires_at=timezone.now() - timedelta(seconds=1))
    api.delete(f"{links}/{revoked['id']}")
    found = api.get(links).json()["results"]
    assert [(each["state"], bool(each["opened_at"])) for each in found] == [
        ("active", False),
        ("revoked", False),
        ("expired", True),
    ]
    urls = (kept["url"], revoked["url"], brief["url"], "/shared/never-was/")
    assert [Client().get(url).status_code for url in urls] == [200, 404, 404, 404]
    assert api.post(links, {"days": 366}).status_code == 400
    delete_workspace(workspace=workspace, actor=owner)
    assert Client().get(kept["url"]).status_code == 404


def test_a_weekly_report_goes_once_on_monday_morning_with_a_link_for_each(api, workspace, cohort, beat, mailoutbox):
    workspace.time_zone = "Asia/Tokyo"
    workspace.save()
    calls_on(workspace, "2026-03-04", good=1)
    body = {"recipients": ["A@example.com", "a@example.com", "b@example.com"], "link_days": 7}
    assert api.post("/qa/report-schedules", body).json()["next_at"] == "2031-03-10T06:00:00+09:00"
    beat(3, 9, 20, 59)
    assert mailoutbox == []
    beat(3, 9, 21), beat(3, 9, 22)
    assert sorted(mail.to for mail in mailoutbox) == [["a@example.com"], ["b@example.com"]]
    assert mailoutbox[0].subject == "Clinic: Call quality report, March 3 to 9, 2031"
    urls = {re.search(r"http\S+", mail.body)[0] for mail in mailoutbox}
    assert [Client().get(url).status_code for url in urls] == [200, 200]

    beat(4, 2)
    assert [str(each.days) for each in Report.objects.order_by("id")] == ["March 3 to 9, 2031", "March 24 to 30, 2031"]
    assert len(mailoutbox) == 4 and [Client().get(url).status_code for url in urls] == [404, 404]


def test_a_monthly_report_whose_cohorts_are_gone_is_not_widened_to_the_others(pages, cohort, beat, mailoutbox):
    form = {
        "cadence": "monthly",
        "recipients": "a@example.com",
        "link_days": 30,
        "title": "Ours",
        "cohort_ids": cohort.pk,
    }
    assert "not an email address" in pages.post("/w/clinic/reports/schedules/new/", form | {"recipients": "a"}).text
    assert "March 2031" in pages.post("/w/clinic/reports/schedules/new/", form, follow=True).text
    beat(4, 1, 6)
    assert [mail.subject for mail in mailoutbox] == ["Clinic: Ours, March 2031"]
    delete_cohort(cohort=cohort, actor="Test")
    beat(5, 1, 6)
    assert len(mailoutbox) == 1 and "April 2031 was not sent" in Notice.objects.get().subject


def test_mail_is_retried_and_admins_hear_of_an_address_that_is_refused(api, report, beat, mailoutbox, monkeypatch):
    def refuse(mail):
        raise smtplib.SMTPRecipientsRefused({mail.to[0]: (550, b"")}) if "gone" in mail.to[0] else OSError

    for name in ("gone", "late", "revoked"):
        link = api.post(f"/qa/reports/{report.pk}/links", {"email": f"{name}@example.com"}).json()
    with monkeypatch.context() as outage:
        outage.setattr(EmailMessage, "send", refuse)
        beat(3, 5, 1)
    assert "did not reach gone@example.com" in Notice.objects.get().subject
    api.delete(f"/qa/reports/{report.pk}/links/{link['id']}")
    beat(3, 5, 2), beat(3, 5, 12)
    assert [mail.to for mail in mailoutbox] == [["late@example.com"]]
    assert "Bookings: 75.0% of calls met the standard." in mailoutbox[0].body


def test_a_removed_member_gets_no_more_reports_and_loses_their_links(api, owner, teammate, report):
    api.post("/qa/report-schedules", {"recipients": [teammate.email, "client@example.com"]})
    link = api.post(f"/qa/reports/{report.pk}/links", {"email": teammate.email}).json()
    remove_member(membership=teammate.memberships.get(), actor=owner)
    evaluate_alerts()
    assert Schedule.objects.get().recipients == ["client@example.com"] and Client().get(link["url"]).status_code == 404
