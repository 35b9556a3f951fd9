from django.urls import reverse
from playwright.sync_api import expect

from scoring.accuracy.audits.models import Audit
from scoring.accuracy.replays.work import replay_some
from tests.cohorts.admin.forms import change_url
from tests.factories import a_call, add_calls, add_cohort, says, settle


def test_a_reviewer_labels_from_the_keyboard_and_an_admin_replays_the_labels(page, workspace):
    cohort = add_cohort(workspace, criteria=[says("hello"), says("help")], step_review_enabled=False)
    add_calls(workspace, a_call(1), a_call(2))
    settle()
    page.goto(reverse("audit", args=[workspace.slug, cohort.pk]))
    with page.expect_navigation():
        page.get_by_role("button", name="Label calls").click()
    expect(page.get_by_text("Did the agent handle this call well?")).to_be_visible()
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    with page.expect_navigation():
        page.keyboard.type("110f")
    expect(page.get_by_text("The judge disagrees")).to_be_visible()
    second_tab.keyboard.press("p")
    expect(second_tab.get_by_text("that label stands")).to_be_visible()
    with page.expect_navigation():
        page.keyboard.press("j")
    page.get_by_role("radio", name="Not applicable").last.click()
    with page.expect_navigation():
        page.keyboard.press("p")
    expect(page.get_by_text("The judge agrees")).to_be_visible()
    labels = [*Audit.objects.order_by("pk").values_list("passed", "criteria")]
    hello, helps = map(cohort.rubric.key_of, ("hello", "help"))
    assert labels == [(False, {hello: "fail", helps: "pass"}), (True, {helps: "not_applicable"})]

    page.goto(reverse("cohort", args=[workspace.slug, cohort.pk]))
    expect(page.get_by_role("link", name="Audited, to")).to_contain_text("50.0%")
    page.goto(change_url(cohort))
    expect(page.get_by_text("Chance of seeing a problem")).to_be_visible()
    page.get_by_role("button", name="Replay the audit labels").click()
    expect(page.get_by_text("Replaying the labelled calls")).to_be_visible()
    replay_some()
    expect(page.get_by_text("Agreement with reviewers is unchanged")).to_be_visible()
