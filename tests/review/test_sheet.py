import pytest

from qaproject.workspaces.models import Role
from scoring.results.corrected_turns import corrections_of
from tests.clients import signed_in
from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle
from tests.html import links, listed, url_of, words


@pytest.fixture
def cohort(workspace):
    cohort = add_cohort(workspace, criteria=[says("Harper Valley", critical=True)])
    add_calls(workspace, *(a_call(name, "This is Harper Vally.") for name in "abc"), a_call("ok", "Harper Valley."))
    settle()
    return cohort


def test_a_reviewer_marks_and_clears_and_a_viewer_only_reads(teammate, cohort):
    reviewer, result = signed_in(teammate), result_of(cohort, "a")
    url = url_of("sheet-override", result)
    page = words(reviewer.post(url, {"verdict": "pass", "note": "Misheard"}, follow=True))
    assert "Override: marked as passed by teammate@example.com, just now. The judge failed the call." in page
    assert (result_of(cohort, "a").passed, result_of(cohort, "a").override_note) == (True, "Misheard")
    reviewer.post(url, {"verdict": "clear"})
    assert result_of(cohort, "a").override is None
    teammate.memberships.update(role=Role.VIEWER)
    assert "Mark as passed" not in words(reviewer.get(url_of("sheet", result)))
    assert reviewer.post(url, {"verdict": "pass"}).status_code == 403


def test_a_refused_change_says_why(pages, workspace, cohort):
    add_calls(workspace, a_call("waiting"))
    assert "waiting to be scored" in words(pages.get(url_of("sheet", result_of(cohort, "waiting"))))
    for route, name, sent, why in [
        ("sheet-override", "waiting", {"verdict": "pass"}, "not been judged yet"),
        ("sheet-override", "a", {"verdict": "pass", "note": "x" * 2001}, "at most 2000 characters"),
        ("sheet-correction", "a", {"turn": 9, "text": "Hi"}, "turns 0 to 1, not 9"),
    ]:
        response = pages.post(url_of(route, result_of(cohort, name)), sent)
        assert response.status_code == 400
        assert why in response.text


def test_a_near_miss_is_shown_and_a_correction_settles_it(pages, cohort):
    result = result_of(cohort, "a")
    assert "(near miss)" in words(pages.get(url_of("cohort-calls", cohort)))
    assert ">Near miss</span>" in pages.get(url_of("sheet", result)).text
    url = url_of("sheet-correction", result)
    sheet = pages.post(url, {"turn": 0, "text": "This is Harper Valley."}, follow=True)
    assert "<del>Vally.</del> <ins>Valley.</ins>" in " ".join(sheet.text.split())
    assert result_of(cohort, "a").passed

    earlier = pages.get(url_of("sheet", result, evaluation=result.evaluation_id))
    assert "An earlier evaluation" in words(earlier)
    assert earlier.context["judgement"].critical_failure

    pages.post(url, {"turn": 1, "text": "When do you close?"})
    pages.post(url, {"turn": 0, "undo": "true"})
    assert corrections_of([result.call])[result.call_id] == {1: "When do you close?"}
    assert not result_of(cohort, "a").passed


def test_next_and_previous_follow_the_list_whatever_the_reviewer_changes(pages, cohort):
    listing = pages.get(url_of("cohort-calls", cohort, verdict="fail", reviewed="false"))
    order, url, seen = listed(listing), links(listing, "/sheets/")[0], []
    while "/sheets/" in url:
        path, query = url.split("?")
        pages.post(f"{path}correction/", {"turn": 0, "text": "Harper Valley."})
        sheet = pages.post(f"{path}override/?{query}", {"verdict": "pass"}, follow=True).context
        seen.append(sheet["call"].external_id)
        url = pages.get(sheet["trail"].next_url).url
    assert seen == order
    assert len(seen) == 3


def test_previous_returns_to_a_call_that_its_mark_took_off_the_list(pages, cohort):
    first, second, _ = links(pages.get(url_of("cohort-calls", cohort, verdict="fail")), "/sheets/")
    pages.get(first)
    pages.post(first.replace("/?", "/override/?"), {"verdict": "pass"})
    assert pages.get(pages.get(second).context["trail"].previous_url).url == first


def test_the_sheet_shows_the_raw_reply_tokens_and_tools_as_text(pages, workspace, llm):
    tool = {"name": "book", "arguments": {"day": "<b>fri</b>"}, "result": "full", "error": True}
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call(turns=[{"role": "agent", "text": "<img src=x>", "tool_calls": [tool]}]))
    settle()
    sheet = pages.get(url_of("sheet", result_of(cohort)))
    tokens = f"{llm.requests[0].tokens:,} in, 50 out"
    for shown in (tokens, '"summary": "Sample text"', "book Failed", "<b>fri</b>", "<img src=x>"):
        assert shown in words(sheet)
    assert "<img src=x>" not in sheet.text


def test_next_passes_over_a_call_that_a_colleague_has_reviewed_meanwhile(pages, teammate, cohort):
    first, second, third, _ = links(pages.get(url_of("cohort-calls", cohort, reviewed="false")), "/sheets/")
    signed_in(teammate).post(second.replace("/?", "/override/?"), {"verdict": "pass"})
    assert pages.get(pages.get(first).context["trail"].next_url).url == third
