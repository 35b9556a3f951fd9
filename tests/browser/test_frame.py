from playwright.sync_api import expect

from qaproject.workspaces.models import ApiKey, Notice


def test_a_key_is_copied_and_revoking_it_asks_first(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/w/clinic/settings/api-keys/")
    page.get_by_label("Name").fill("Dashboard")
    page.get_by_role("button", name="Create key").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith(ApiKey.objects.get().prefix)

    for answer in ("Cancel", "Revoke"):
        assert ApiKey.objects.get().revoked_at is None
        page.get_by_role("table").get_by_role("button", name="Revoke").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
    expect(page.get_by_text("is revoked.")).to_be_visible()


def test_a_failed_request_shows_a_message(page, workspace, console_errors):
    standing, gone = (Notice.objects.create(workspace=workspace, topic=name, subject=name) for name in ("One", "Two"))
    page.goto("/w/clinic/settings/")
    page.locator(".message", has_text=standing.subject).get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("button", name="Dismiss")).to_have_count(1)
    gone.delete()
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("alert")).to_contain_text("That no longer exists.")
    assert console_errors and all("404" in error for error in console_errors)
    console_errors.clear()


def test_on_a_phone_the_sidebar_folds_away_and_nothing_scrolls_sideways(page, teammate):
    page.set_viewport_size({"width": 375, "height": 700})
    for path in ("/admin/cohorts/cohort/add/?workspace=clinic&starter=booking", "/w/clinic/settings/members/"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    expect(page.get_by_role("link", name="Settings")).to_be_hidden()
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_label("Time zone")).to_be_visible()
    assert {"name": "tz", "value": "UTC"}.items() <= next(
        cookie for cookie in page.context.cookies() if cookie["name"] == "tz"
    ).items()


def test_a_wide_table_fits_a_phone_and_keeps_its_buttons_and_column_names(page, workspace):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/w/clinic/settings/members/")
    row = page.locator("tbody tr", has_text="owner@example.com")
    row.get_by_role("combobox").select_option("viewer")
    expect(row.get_by_role("button", name="Save")).to_be_in_viewport(ratio=1)
    expect(row.locator('[data-column="Last sign-in"]')).to_be_in_viewport(ratio=1)
