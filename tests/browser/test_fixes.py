import json

from playwright.sync_api import expect

from scoring.insights.fixes.actions import suggest_next
from tests.factories import add_calls, add_cohort
from tests.fake_llm import Behaviour
from tests.insights.releases.releases import release
from tests.insights.test_fixes import NEW, OLD, answer
from tests.insights.themed import claim_calls, group_themes


def test_from_a_worse_release_to_a_fix_and_its_tests(page, workspace, request):
    cohort = add_cohort(workspace)
    add_calls(workspace, *claim_calls("1", 30, false_of_10=0), *claim_calls("2", 30, false_of_10=9, day=1))
    add_calls(workspace, *release("a", 1, 0, day=2, agent="sales"), *release("b", 1, 0, day=3, agent="sales"))
    group_themes()
    llm = request.getfixturevalue("llm")
    llm.script.append(Behaviour(content=json.dumps(answer((OLD, NEW), ("Be rude.", "Be kind.")))))

    page.goto(f"/w/{workspace.slug}/cohorts/{cohort.pk}/releases/")
    expect(page.locator("#baseline option")).to_have_text(["b", "a"])
    page.select_option("#agent", "desk")
    expect(page.locator("#baseline option")).to_have_text(["2", "1"])
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".release-title")).to_contain_text("Worse")
    page.get_by_role("link", name="after book_visit failed").click()
    page.get_by_role("link", name="Suggest a fix").click()
    page.get_by_role("button", name="Suggest a fix").dblclick()
    expect(page.locator("#advice")).to_contain_text("is reading")
    assert suggest_next() and len(llm.requests) == 1
    expect(page.locator(".diff .added")).to_contain_text(NEW)

    page.get_by_role("link", name="Regression tests").click()
    page.select_option("#target", "retell")
    page.fill("#engine", "llm_1")
    page.get_by_label("The agent has no other tools").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert {test["response_engine"]["llm_id"] for test in json.loads(download.value.path().read_text())} == {"llm_1"}
