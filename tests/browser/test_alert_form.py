from playwright.sync_api import expect

from scoring.notifications.alerts.models import Alert
from tests.factories import add_cohort, says


def test_the_alert_form_follows_the_metric_and_cohort_and_keeps_what_was_typed(page, workspace):
    add_cohort(workspace), add_cohort(workspace, "Sales", criteria=[says("price")])
    page.goto("/w/clinic/alerts/new/")
    page.get_by_label("Name").fill("No price")
    page.get_by_label("Watch").select_option("criterion_failure_rate")
    expect(page.get_by_label("Criterion", exact=True)).to_have_value("hello")
    expect(page.locator(".htmx-settling")).to_have_count(0)
    page.get_by_label("Threshold").fill("35")
    page.get_by_label("Cohort", exact=True).select_option(label="Sales")
    expect(page.get_by_label("Criterion", exact=True)).to_have_value("price")
    page.get_by_role("button", name="Save alert").click()
    expect(page.get_by_role("heading", name="No price")).to_be_visible()
    assert Alert.objects.get().rule == "The failure rate of “price” is above 35% in the last hour"
