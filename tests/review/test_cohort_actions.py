import html
import re
from decimal import Decimal

import pytest

from cohorts.models import Cohort
from scoring.pipeline.models import Job
from scoring.review.sheet.actions import set_override
from tests.clients import signed_in
from tests.factories import a_call, add_calls, add_cohort, change_cohort, result_of, says, settle
from tests.html import url_of, words

HTMX = {"HX-Request": "true"}


@pytest.fixture
def cohort(workspace):
    cohort = add_cohort(workspace, criteria=[says("hello"), says("goodbye")])
    add_calls(workspace, *(a_call(day, started_at=f"2026-03-0{day}T10:00:00Z") for day in (1, 2, 3)))
    settle()
    return cohort


def test_calibrating_with_no_overrides_says_what_to_do(pages, cohort):
    response = pages.get(url_of("cohort-calibrate", cohort))
    assert response.status_code == 200
    assert "no overrides to calibrate on" in words(response)


def test_only_the_threshold_that_was_previewed_is_applied(pages, cohort):
    set_override(result=result_of(cohort, 1), verdict="pass", actor="Test")
    url = url_of("cohort-calibrate", cohort)
    preview = words(pages.get(url))
    assert "Every override says passed" in preview
    assert "Set the threshold to 50" in preview
    assert "nothing was applied" in words(pages.post(url, {"threshold": "60"}))
    assert Cohort.objects.get().pass_threshold == 70
    assert "now 50. 2 verdicts changed." in words(pages.post(url, {"threshold": "50"}, follow=True))
    assert Cohort.objects.get().pass_threshold == 50


def test_rescoring_counts_first_and_then_queues_those_results(pages, cohort):
    assert "Re-score 2 results" in words(pages.get(url_of("cohort-rescore", cohort, start_date="2026-03-02")))
    assert pages.post(url_of("cohort-rescore", cohort), {"start_date": "March"}).status_code == 400
    assert not Job.objects.exists()
    pages.post(url_of("cohort-rescore", cohort), {"start_date": "2026-03-02"})
    assert set(Job.objects.values_list("result__call__external_id", flat=True)) == {"2", "3"}


def test_rescoring_shows_progress_until_it_is_done(pages, cohort):
    overview = pages.post(url_of("cohort-rescore", cohort), follow=True)
    poll = html.unescape(re.search(r'hx-get="([^"]+rescoring=3)"', overview.text)[1])
    waiting = pages.get(poll, headers=HTMX)
    assert "0 done, 3 to go" in words(waiting) and "rescoring=3" in waiting.text
    settle()
    assert words(pages.get(poll, headers=HTMX)) == "Scored 3 calls."
    on_the_overview = {**HTMX, "HX-Current-URL": "http://testserver" + overview.redirect_chain[0][0]}
    assert pages.get(poll, headers=on_the_overview)["HX-Redirect"] == url_of("cohort", cohort)


def test_deleting_says_what_goes_with_the_cohort(pages, cohort):
    set_override(result=result_of(cohort, 1), verdict="pass", actor="Test")
    assert "3 results and 1 override go with it" in words(pages.get(url_of("cohort-delete", cohort)))
    assert "No cohorts yet" in words(pages.post(url_of("cohort-delete", cohort), follow=True))
    assert pages.get(url_of("sheet", result_of(cohort, 1))).status_code == 404


def test_run_now_shows_progress_until_it_is_done(pages, workspace, cohort):
    add_calls(workspace, a_call("new"))
    started = pages.post(url_of("cohort-run", cohort), headers=HTMX)
    assert "0 done, 1 to go" in words(started)
    settle()
    poll = html.unescape(re.search(r'hx-get="([^"]+)"', started.text)[1])
    assert words(pages.get(poll, headers=HTMX)) == "Scored 1 call."
    on_the_overview = {**HTMX, "HX-Current-URL": "http://testserver" + url_of("cohort", cohort)}
    assert pages.get(poll, headers=on_the_overview)["HX-Refresh"] == "true"


def test_run_now_says_how_many_calls_the_spend_limit_holds_back(pages, api, workspace, cohort, settings):
    settings.FREE_MINUTES = Decimal(0)
    api.patch("/qa/usage", {"spend_limit": 0})
    add_calls(workspace, a_call("new"), a_call("newer"))
    settle()
    pages.post(url_of("cohort-run", cohort), headers=HTMX)
    settle()
    ended = pages.get(url_of("cohort-run", cohort), headers=HTMX)
    assert "The spend limit leaves 2 calls unscored." in words(ended) and "message warning" in ended.text


def test_a_reviewer_reads_the_rubric_but_changes_no_cohort(teammate, cohort):
    change_cohort(cohort, criteria=[says("hello", weight=2), says("sorry")])
    reviewer = signed_in(teammate)
    assert "Changed “hello”; Added “sorry”; Removed “goodbye”" in words(reviewer.get(url_of("cohort-rubric", cohort)))
    assert "The agent says “goodbye”" in words(reviewer.get(url_of("cohort-rubric", cohort, version=1)))
    assert reviewer.get(url_of("cohort-rubric", cohort, version=3)).status_code == 404
    for route in ("cohort-calibrate", "cohort-rescore", "cohort-delete", "cohort-run"):
        assert reviewer.post(url_of(route, cohort)).status_code == 403
