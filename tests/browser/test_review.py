import io
import wave

from playwright.sync_api import expect

from cohorts.models import Cohort
from scoring.models import Result
from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle
from tests.html import url_of


def test_from_sign_in_through_a_new_cohort_to_calibration(visitor, workspace):
    add_calls(workspace, a_call("misheard", "The car park is three."), a_call("untold"))
    page = visitor
    page.goto("/")
    page.get_by_label("Email").fill("owner@example.com")
    page.get_by_label("Password").fill("owner-password")
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Support").click()
    page.get_by_role("button", name="Create cohort").click()
    expect(page.get_by_text("0 done, 2 to go")).to_be_visible()
    settle()
    expect(page.get_by_role("link", name="Calls scored 2")).to_be_visible()
    assert page.evaluate("Chart.getChart('trend').data.datasets[2].data[0].y") > 0

    page.get_by_role("link", name="Calls scored").click()
    page.get_by_role("link", name="misheard").click()
    page.get_by_role("button", name="Correct turn 0").click()
    page.get_by_label("What was really said").fill("The car park is free.")
    page.get_by_role("button", name="Save and re-score").click()
    expect(page.locator("del")).to_have_text("three.")
    expect(page.locator("ins")).to_have_text("free.")

    page.get_by_role("button", name="Correct turn 0").click()
    page.get_by_role("button", name="Remove the correction").click()
    expect(page.locator("ins")).to_have_count(0)

    page.get_by_label("Note").fill("Good enough")
    page.get_by_role("button", name="Mark as passed").click()
    expect(page.get_by_text("Override: marked as passed")).to_be_visible()
    marked = Result.objects.get(override="pass", override_note="Good enough")
    assert not marked.ai_passed

    page.get_by_role("link", name="Support").click()
    page.get_by_label("More actions").click()
    page.get_by_role("link", name="Calibrate").click()
    page.get_by_role("button", name="Set the threshold").click()
    expect(page.get_by_text("The threshold is now")).to_be_visible()
    assert Cohort.objects.get().pass_threshold == marked.weighted_score


def test_a_queue_is_reviewed_with_the_keyboard_alone(page, workspace):
    cohort = add_cohort(workspace, criteria=[says("goodbye")])
    add_calls(workspace, *(a_call(f"call-{n}", started_at=f"2026-03-0{n}T10:00:00Z") for n in range(1, 5)))
    settle()
    page.goto(url_of("cohort-calls", cohort, sort="oldest"))

    def press(*keys, then_on=None):
        for key in keys:
            page.keyboard.press(key)
        if then_on:
            expect(page.get_by_role("heading", level=1)).to_have_text(then_on)
            page.wait_for_load_state()

    press("j", "j", "k", "Enter", then_on="call-1")
    press("p", "j", then_on="call-2")
    press("n")
    page.keyboard.type("pf rude")
    press("Enter")
    expect(page.get_by_label("Note")).not_to_be_focused()
    press("Shift+F", then_on="call-3")
    press("k", then_on="call-2")
    expect(page.locator(".comment")).to_contain_text("pf rude")
    press("j", then_on="call-3")
    press("f", "x", "j", then_on="call-4")

    press("]", "c", "Escape")
    expect(page.get_by_label("What was really said")).to_have_count(0)
    press("c", "End")
    page.keyboard.type(" Goodbye.")
    press("Enter")
    expect(page.locator("#verdict .row[role=status]")).to_contain_text("Pass")
    press("e")
    expect(page.locator(".turn.evidence")).to_contain_text("Goodbye.")
    press("u", then_on="Bookings")
    expect(page.get_by_role("link", name="call-4")).to_be_focused()
    assert [result_of(cohort, f"call-{n}").override for n in range(1, 5)] == ["pass", "fail", None, None]


def test_filters_live_in_the_url_and_back_undoes_them(page, workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call("polite"), a_call("curt", "What?"))
    settle()
    page.goto(url_of("cohort-calls", cohort))
    page.get_by_label("Verdict").select_option("fail")
    expect(page.locator(".row-link")).to_have_text(["curt"])
    assert page.url.endswith("/calls/?verdict=fail")
    expect(page.locator("#period a").last).to_have_attribute("href", url_of("cohort-calls", cohort, verdict="fail"))
    page.go_back()
    expect(page.locator(".row-link")).to_have_count(2)
    expect(page.get_by_label("Verdict")).to_have_value("")


def test_the_recording_plays_from_a_turn(page, workspace, live_server):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(b"\x80" * 8000 * 60)
    page.route("**/call.wav", lambda route: route.fulfill(body=sound.getvalue(), headers={"Accept-Ranges": "bytes"}))
    cohort = add_cohort(workspace)
    turns = [{"role": "agent", "text": "Hello.", "start": 0}, {"role": "caller", "text": "Hi.", "start": 40}]
    add_calls(workspace, a_call(turns=turns, recording_url=f"{live_server.url}/call.wav"))
    page.goto(url_of("sheet", result_of(cohort)))
    page.get_by_role("button", name="Play from turn 1").click()
    expect(page.locator(".play.playing")).to_have_text("0:40")
