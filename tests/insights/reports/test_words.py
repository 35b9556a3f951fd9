"""A report holds a call's words only if an admin picked them, and only while the call exists."""

from datetime import timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from scoring.insights import embedder
from scoring.insights.questions import groups
from scoring.insights.reports.labels import topic_of
from scoring.insights.reports.models import Logo, Report
from scoring.results.deletion import delete_calls
from scoring.results.models import QuestionGroup
from tests.factories import a_call, add_calls, add_cohort, result_of, settle
from tests.insights.reports.conftest import made
from tests.insights.themes.calls import release
from tests.operations.tables import tables_holding

ASKED = [
    "Can I move the appointment of Zelda?",
    "Can I move the appointment of Zelda?",
    "Could you move my appointment to 4?",
    "I need to move an appointment for Zelda.",
]


@pytest.fixture
def calls(workspace, monkeypatch):
    monkeypatch.setattr(embedder, "load_embedder", lambda *_: lambda texts: np.ones((len(texts), 1), np.float32))
    add_cohort(workspace)
    scripts = [
        [("agent", "Hello"), ("caller", text), ("agent", "One <b>moment</b>."), ("agent", "Done.")] for text in ASKED
    ]
    turns = [[{"role": role, "text": text} for role, text in script] for script in scripts]
    add_calls(workspace, *(a_call(n, turns=each, started_at="2026-03-03T10:00:00Z") for n, each in enumerate(turns)))
    settle()
    while groups.group_some():
        pass
    return list(workspace.call_set.order_by("external_id"))


def label_in(report):
    return Report.objects.get(pk=report.pk).figures.cohorts[0].questions[0].label


def test_by_default_a_question_is_shown_by_the_words_that_many_callers_share(api, pages, workspace, calls):
    report = made(workspace)
    assert label_in(report) == "Move, appointment"
    assert "Zelda" not in pages.get(report.get_absolute_url()).text + api.get(f"/qa/reports/{report.pk}").text
    delete_calls(workspace=workspace, call_ids=[calls[0].pk])
    assert label_in(report) == "Move, appointment"
    delete_calls(workspace=workspace, call_ids=[calls[1].pk])
    assert label_in(report) is None and "Not named" in pages.get(report.get_absolute_url()).text


def test_a_topic_needs_three_callers_and_holds_no_name_or_number():
    assert topic_of(["Is my biopsy back?"] * 2) == ""
    assert topic_of(["Is order 4417 for John Smith [CARD] late?"] * 3) == "Order, late"
    assert topic_of(["I need to book a flu shot."] * 3) == "Book, flu shot"


def test_a_models_name_and_a_picked_wording_give_way_to_the_topic_when_a_call_goes(workspace, calls):
    QuestionGroup.objects.update(name="Reschedule a visit")
    named, quoting = made(workspace), made(workspace, quoting=True)
    QuestionGroup.objects.update(name=ASKED[2])
    assert [label_in(each) for each in (named, quoting, made(workspace))] == [
        "Reschedule a visit",
        ASKED[0],
        "Move, appointment",
    ]
    delete_calls(workspace=workspace, call_ids=[calls[2].pk])
    assert (label_in(named), label_in(quoting)) == ("Move, appointment", ASKED[0])
    delete_calls(workspace=workspace, call_ids=[calls[0].pk, calls[1].pk, calls[3].pk])
    assert not any(table.startswith("reports") for table in tables_holding("Zelda") | tables_holding("appointment"))


def test_a_picked_quote_shows_only_its_turns_and_goes_with_its_call(api, pages, workspace, calls):
    report = made(workspace)
    page, sheet = report.get_absolute_url(), result_of(workspace.cohort_set.get(), 2)
    assert "Weak and strong calls" in pages.get(f"{page}quotes/").text
    assert "no such call" in pages.get(f"{page}quotes/", {"call": "nine"}).text
    picker = pages.get(f"{page}quotes/", {"call": f"https://qa.example.com/w/clinic/sheets/{sheet.pk}/"}).url
    assert picker == pages.get(f"{page}quotes/", {"call": "2"}).url and "Tick the turns" in pages.post(picker).text
    pages.post(picker, {"turns": [0, 2], "caption": "Stalling"})
    text = pages.get(page).text
    assert "One &lt;b&gt;moment" in text and "Stalling" in text and "[…]" in text and ASKED[2] not in text

    quotes = f"/qa/reports/{report.pk}/quotes"
    assert "turns" in api.post(quotes, {"call_id": calls[0].pk, "turns": [9]}).json()
    kept = api.post(quotes, {"call_id": calls[0].pk, "turns": [1]}).json()
    delete_calls(workspace=workspace, call_ids=[calls[2].pk])
    assert api.get(f"/qa/reports/{report.pk}").json()["quotes"] == [kept] and tables_holding("Stalling") == set()
    assert api.delete(f"{quotes}/{kept['id']}").status_code == 204 and "Zelda" not in pages.get(page).text


def test_a_quote_is_masked_as_the_workspace_now_asks(api, workspace, report):
    (call,) = add_calls(workspace, a_call("mail", turns=[{"role": "caller", "text": "Write to ann@example.com."}]))
    workspace.mask_emails = True
    workspace.save()
    [line] = api.post(f"/qa/reports/{report.pk}/quotes", {"call_id": call.pk, "turns": [0]}).json()["lines"]
    assert line["text"].startswith("Write to") and "ann@" not in line["text"]


def test_another_workspaces_call_cannot_be_quoted(api, pages, report, other_workspace):
    (theirs,) = add_calls(other_workspace, a_call())
    assert api.post(f"/qa/reports/{report.pk}/quotes", {"call_id": theirs.pk, "turns": [0]}).status_code == 400
    assert pages.post(f"{report.get_absolute_url()}quotes/from/{theirs.pk}/", {"turns": 0}).status_code == 404


def test_a_logo_is_known_by_its_content(pages, report):
    def upload(content):
        return pages.post(
            "/w/clinic/reports/logo/", {"file": SimpleUploadedFile("logo.png", content)}, follow=True
        ).text

    drawing = b'<?xml version="1.0"?>\n<!-- a -->\n<svg width="9" xmlns="http://www.w3.org/2000/svg"></svg>'
    assert "not a whole PNG" in upload(b"<html>" + drawing) and "not a whole PNG" in upload(
        b"\x89PNG\r\n\x1a\n0000IHDR"
    )
    assert "may be 500 KB" in upload(drawing + b" " * 600_000) and not Logo.objects.exists()
    upload(drawing)
    assert 'src="data:image/svg+xml;base64,' in pages.get(report.get_absolute_url()).text
    pages.post("/w/clinic/reports/logo/", {"remove": "yes"})
    assert "data:image" not in pages.get(report.get_absolute_url()).text


def test_themes_and_their_fixes_are_told_without_what_the_agent_said(pages, workspace):
    cohort = add_cohort(workspace, metrics=[{"name": "hallucination"}, {"name": "tool_call_accuracy"}])
    release(workspace, "1", 9, "loop", "claim", "greeting")
    release(workspace, "2", 6, "loop", "greeting")
    cohort.themes.filter(source__startswith="criterion").update(ignored=True)
    days = timezone.localdate() - timedelta(days=7), timezone.localdate()
    plain, quoting = made(workspace, *days), made(workspace, *days, quoting=True)
    (part,) = plain.figures.cohorts
    assert [(each.calls, each.share, each.calls_before, each.state) for each in part.themes] == [(20, 50, 20, "open")]
    (fixed,) = part.fixed_themes
    assert (fixed.version, fixed.share_before, fixed.share_after) == ("2", 50, 0) and "book_visit" in fixed.title
    assert part.releases[0].better and not part.releases[0].worse
    text = pages.get(plain.get_absolute_url()).text
    assert "What was fixed" in text and "date of birth" not in text + str(plain.content)
    assert "date of birth" in pages.get(quoting.get_absolute_url()).text
    delete_calls(workspace=workspace, call_ids=list(workspace.call_set.values_list("pk", flat=True)))
    assert "date of birth" not in pages.get(quoting.get_absolute_url()).text
