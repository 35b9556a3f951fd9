"""Reviewing at speed: nothing that is typed is lost, or taken for a shortcut."""

import pytest
from django.conf import settings
from playwright.sync_api import expect

from qaproject.workspaces.models import Role
from scoring.results.models import Comment, FindingCorrection
from tests.clients import signed_in
from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle
from tests.html import url_of


@pytest.fixture
def cohort(page, workspace):
    cohort = add_cohort(workspace, criteria=[says("goodbye"), says("hello")])
    add_calls(workspace, *(a_call(f"call-{n}", started_at=f"2026-03-0{n}T10:00:00Z") for n in (1, 2, 3)))
    settle()
    return cohort


def start(page, cohort, **filters):
    page.goto(url_of("sheet-next", cohort, **{"sort": "oldest"} | filters))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def expect_call(page, name):
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def hold_saves(page):
    """Keeps the next save waiting, as a slow network would, and returns what lets it go."""
    held = []
    page.route("**/override/**", lambda route: held.append(route), times=1)

    def let_go():
        while not held:
            page.evaluate("0")
        held.pop().continue_()

    return let_go


def test_keys_pressed_during_a_save_mean_what_they_would_have_after_it(page, cohort):
    start(page, cohort)
    let_go = hold_saves(page)
    press(page, "f", "n")
    page.keyboard.type("pricx")
    press(page, "Backspace")
    page.keyboard.type("e w")
    let_go()
    page.keyboard.type("as wrong", delay=20)
    press(page, "Enter")
    expect(page.locator(".comment .typed")).to_have_text("price was wrong")
    first = result_of(cohort, "call-1")
    assert (first.override, first.override_note) == ("fail", "price was wrong")

    let_go = hold_saves(page)
    press(page, "Shift+P", "Shift+F")
    let_go()
    expect_call(page, "call-3")
    assert [result_of(cohort, f"call-{n}").override for n in (1, 2, 3)] == ["pass", "fail", None]
    page.reload()
    expect_call(page, "call-3")
    page.go_back()
    expect_call(page, "call-2")


def test_a_refused_save_moves_nobody_on_and_keeps_the_note(page, api, cohort, console_errors):
    start(page, cohort)
    api.patch(f"/qa/results/{result_of(cohort, 'call-1').pk}", {"override": "pass"})
    let_go = hold_saves(page)
    press(page, "Shift+F", "n")
    page.keyboard.type("pushy")
    press(page, "Enter", "p")
    let_go()
    expect(page.get_by_text("after you opened it, so nothing was saved")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("pushy")
    expect_call(page, "call-1")
    assert {"400" in each for each in console_errors} == {True}
    console_errors.clear()


def test_a_typed_note_is_never_lost(page, cohort):
    start(page, cohort)
    page.get_by_label("Note").fill("On an unmarked call")
    press(page, "Enter")
    expect(page.locator(".comment")).to_contain_text("Internal On an unmarked call")

    page.get_by_label("Note").fill("Left with Escape")
    press(page, "Escape", "]", "c", "End")
    page.keyboard.type(" Goodbye.")
    press(page, "Enter")
    expect(page.locator("ins")).to_have_text("Goodbye.")
    expect(page.get_by_label("Note")).to_have_value("Left with Escape")
    press(page, "j")
    expect_call(page, "call-2")

    page.get_by_role("button", name="goodbye").click()
    page.get_by_label("Why").fill("with no verdict")
    page.get_by_role("link", name="Bookings").click()
    expect_call(page, "Bookings")
    assert list(Comment.objects.order_by("pk").values_list("result__call__external_id", "text")) == [
        ("call-1", "On an unmarked call"),
        ("call-1", "Left with Escape"),
        ("call-2", "goodbye: with no verdict"),
    ]


def test_findings_are_corrected_by_mouse_and_by_keyboard(page, cohort):
    start(page, cohort)
    page.get_by_role("button", name="goodbye").click()
    page.get_by_role("button", name="Pass", exact=True).click()
    page.get_by_label("Turn 1 shows it").check()
    page.get_by_label("Why").fill("Implied")
    press(page, "Enter")
    expect(page.locator(".finding").first).to_contain_text("Corrected by owner@example.com: Implied Turn 1")
    expect(page.locator("#verdict .row[role=status]")).to_contain_text("100 Pass")
    page.get_by_label("Tag to add").fill("Said not done")
    page.get_by_role("button", name="Add tag").click()
    expect(page.locator("#verdict .row[role=status]")).to_contain_text("Critical: Said not done")
    page.locator("#findings").get_by_role("button", name="Said not done").click()
    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator("#verdict .row[role=status]")).to_contain_text("100 Pass")
    expect(page.locator("#history p")).to_have_count(FindingCorrection.objects.count())

    # All typed ahead, from before the next sheet has loaded.
    press(page, "j", "e", "]", "]", "t", "w")
    page.keyboard.type("put first")
    press(page, "Enter", "1", "e", "1", "r", "2", "g")
    page.keyboard.type("dead air")
    press(page, "Enter", "j")
    expect_call(page, "call-3")
    standing = result_of(cohort, "call-2").corrected_findings
    assert [(each.kind, each.verdict, each.turns, each.note) for each in standing] == [
        ("criterion", "pass", (1,), "put first"),
        ("criterion", "pass", (0,), ""),
        ("resolved", "no", (), ""),
        ("tag", "yes", (), ""),
    ]


def test_a_corrected_call_does_not_come_up_again_and_escape_keeps_a_search(page, cohort):
    start(page, cohort, sort="")
    first = page.get_by_role("heading", level=1).inner_text()
    press(page, "e", "1", "j", "j")
    expect(page.locator("#verdict .row[role=status]")).to_contain_text("Fail")
    press(page, "j")
    expect(page.get_by_text("That is the end of the list.")).to_be_visible()
    expect(page.locator(".row-link").last).to_have_text(first)

    page.goto(url_of("cohort-calls", cohort, reviewed="false", q="hello"))
    expect(page.locator(".row-link")).to_have_count(2)
    press(page, "/", "Escape", "j")
    expect(page.locator(".row-link").first).to_be_focused()
    expect(page.get_by_label("Search transcripts")).to_have_value("hello")


def test_calibrate_with_no_marks_is_a_page_that_says_what_to_do(page, cohort):
    assert page.goto(url_of("cohort-calibrate", cohort)).status == 200
    expect(page.get_by_text("Mark some scored calls")).to_be_visible()


def test_a_viewer_disputes_and_a_reviewer_answers(page, live_server, owner, teammate, cohort):
    def become(user):
        session = signed_in(user).cookies[settings.SESSION_COOKIE_NAME]
        page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])

    teammate.memberships.update(role=Role.VIEWER)
    become(teammate)
    start(page, cohort)
    page.get_by_text("Dispute a verdict").click()
    page.get_by_label("Reason").fill("The caller hung up first.")
    page.get_by_role("button", name="Send to the reviewers").click()
    expect(page.get_by_text("Waiting for a reviewer.")).to_be_visible()

    become(owner)
    page.goto(url_of("cohort-calls", cohort))
    page.get_by_role("link", name="Disputed: 1").click()
    page.get_by_role("link", name="Start reading").click()
    page.get_by_label("Reply").fill("Agreed.")
    page.get_by_role("button", name="Change to pass").click()
    expect(page.locator(".dispute")).to_contain_text("Changed to “pass” by owner@example.com")
    expect(page.locator("#verdict")).to_contain_text("Override: marked as passed")
