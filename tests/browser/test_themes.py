from playwright.sync_api import expect

from tests.factories import add_calls, add_cohort
from tests.insights.themes.calls import work
from tests.insights.themes.test_grouping import CLAIM, LOOP, several


def test_from_the_overview_to_a_tidied_theme_and_its_calls(page, workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, *several("c", "claim"), *several("l", "loop"), *several("s", "loop", step="Check"))
    work()
    page.goto(f"/w/{workspace.slug}/cohorts/{cohort.pk}/")
    page.get_by_role("link", name=LOOP).click()

    page.get_by_role("checkbox", name="Check:").check()
    page.get_by_label("The new theme's title").fill("Asks <twice>")
    page.get_by_role("button", name="Split off").dblclick()
    expect(page.locator("h1")).to_have_text("Asks <twice>")

    page.get_by_label("More actions").click()
    page.get_by_role("button", name="Merge…").click()
    page.get_by_label("Merge into").select_option(label=CLAIM)
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator("h1")).to_have_text(CLAIM)

    page.get_by_role("button", name="Record a fix").click()
    page.get_by_role("button", name="Record it").click()
    expect(page.get_by_text("A fix was recorded for")).to_be_visible()

    page.get_by_role("link", name="Read the calls").click()
    expect(page.locator("table.calls tbody tr")).to_have_count(6)
