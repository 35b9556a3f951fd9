from playwright.sync_api import expect

from cohorts.models import Cohort
from tests.cohorts.admin.forms import add_url
from tests.factories import a_call, add_calls


def test_from_sign_in_to_a_cohort_made_from_a_starter(visitor, workspace):
    add_calls(workspace, a_call("told", "This call may be recorded."), a_call("untold"), a_call("sale", agent="sales"))
    page = visitor
    page.goto(add_url(workspace))
    page.get_by_label("Email").fill("owner@example.com")
    page.get_by_label("Password").fill("owner-password")
    page.get_by_role("button", name="Sign in").click()

    page.get_by_role("link", name="Required disclosure").click()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Required disclosure")
    expect(page.locator("#preview")).to_contain_text("3 of 3 calls match")
    page.get_by_label("desk", exact=True).check()
    page.get_by_label("Another agent", exact=True).fill("night desk")
    page.keyboard.press("Enter")
    expect(page.get_by_label("night desk")).to_be_checked()
    expect(page.locator("#preview")).to_contain_text("2 of 3 calls match")

    page.get_by_role("button", name="Add criterion").click()
    page.keyboard.type("Looks up")
    added = page.locator(".criterion").last
    expect(added.get_by_label("Tool", exact=True)).to_be_hidden()
    added.get_by_label("Decided by").select_option("tool_called")
    added.get_by_label("Tool", exact=True).fill("lookup")
    page.locator(".criterion").nth(1).get_by_label("Remove").check()

    expect(page.locator(".try-call")).to_have_count(2)
    page.get_by_role("button", name="Try the draft").click()
    expect(page.locator("#trials .card")).to_have_count(2)
    expect(page.locator("#trials")).to_contain_text("does not show whether lookup was called.")
    assert not Cohort.objects.exists()

    page.get_by_role("button", name="Create cohort").click()
    expect(page.get_by_text("Saved “Required disclosure”.")).to_be_visible()
    cohort = Cohort.objects.get()
    assert str(cohort.pk) in page.url
    assert cohort.agents == ["desk", "night desk"]
    assert [each.name for each in cohort.rubric.criteria] == ["Gives the recording notice", "Looks up"]
