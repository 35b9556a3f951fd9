import time

import pytest
from playwright.sync_api import expect

from qaproject.workspaces import api_keys
from qaproject.workspaces.models import ApiKey, Membership, Notice, Role, User
from qaproject.workspaces.pages import api_keys as key_pages
from tests.cohorts.admin.forms import change_url
from tests.factories import add_cohort, says


def test_a_double_click_and_a_reload_make_one_key(page, monkeypatch):
    def slowly(**given):
        time.sleep(0.5)
        return api_keys.create_key(**given)

    monkeypatch.setattr(key_pages, "create_key", slowly)
    page.goto("/w/clinic/settings/api-keys/")
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.get_by_label("Name").fill("Dashboard")
    page.get_by_role("button", name="Create key").evaluate("b => { b.click(); setTimeout(() => b.click(), 150) }")
    secret = page.get_by_label("Your new API key").input_value()
    page.reload()
    expect(page.get_by_label("Your new API key")).to_have_value(secret)
    assert len(posts) == 3 and secret.startswith(ApiKey.objects.get().prefix)


def test_going_back_to_the_answer_of_a_form_shows_its_page_and_not_its_secret(page, workspace):
    page.goto("/w/clinic/settings/api-keys/")
    page.get_by_label("Name").fill("Dashboard")
    page.get_by_role("button", name="Create key").click()
    expect(page.get_by_label("Your new API key")).to_be_visible()
    page.get_by_role("link", name="Members").click()
    expect(page.get_by_text("Invite someone")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("row", name="Dashboard")).to_have_count(1)
    expect(page.get_by_label("Your new API key")).to_have_count(0)


def test_a_reload_does_not_replace_a_signing_secret_again(page, workspace):
    page.goto("/w/clinic/settings/webhooks/")
    page.get_by_label("URL").fill("https://hooks.invalid/calls")
    page.get_by_role("button", name="Add endpoint").dblclick()
    first = page.get_by_label("Signing secret").input_value()
    page.get_by_label("More actions").click()
    page.get_by_role("button", name="Replace the secret").click()
    page.get_by_role("dialog").get_by_role("button", name="Replace the secret").click()
    expect(page.get_by_label("Signing secret")).not_to_have_value(first)
    page.reload()
    expect(page.get_by_label("Signing secret")).to_have_value(workspace.destination_set.get().secret)
    assert workspace.activity_set.filter(action__contains="secret").count() == 1


def test_a_double_click_on_an_htmx_button_does_not_reach_the_next_one(page, workspace):
    for topic in ("One", "Two"):
        Notice.objects.create(workspace=workspace, topic=topic, subject=topic)
    page.goto("/w/clinic/settings/")
    page.get_by_role("button", name="Dismiss").first.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.get_by_role("button", name="Dismiss")).to_have_count(1)
    page.reload()
    assert Notice.objects.filter(dismissed_at=None).count() == 1


def test_a_cohort_form_in_a_second_tab_gets_the_conflict_message(page, workspace):
    cohort, older = add_cohort(workspace, criteria=[says("hello")]), page.context.new_page()
    for tab, label, typed in ((older, "Sample rate", "10"), (page, "Pass threshold", "55")):
        tab.goto(change_url(cohort))
        tab.get_by_label(label).fill(typed)
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("Saved “Bookings”")).to_be_visible()
    older.get_by_role("button", name="Save changes").click()
    expect(older.get_by_role("alert")).to_contain_text("Someone changed this after you opened it")
    expect(older.get_by_label("Sample rate")).to_have_value("10")
    older.get_by_role("link", name="Open the current version").click()
    expect(older.get_by_label("Pass threshold")).to_have_value("55")
    expect(older.get_by_label("Sample rate")).to_have_value("100")


@pytest.mark.parametrize("width", [1100, 375])
def test_long_names_leave_a_rows_button_in_view(page, workspace, width):
    page.set_viewport_size({"width": width, "height": 1400})
    ApiKey.issue(workspace=workspace, name="W" * 100, role=Role.VIEWER)
    user = User.objects.create_user(f"{'w' * 64}@{'w' * 60}.example.com")
    Membership.objects.create(workspace=workspace, user=user, role=Role.VIEWER)
    for tab, button in (("api-keys", "Revoke"), ("members", "Remove")):
        page.goto(f"/w/clinic/settings/{tab}/")
        expect(page.get_by_role("button", name=button)).to_be_in_viewport(ratio=1)
