import re
from datetime import date

from playwright.sync_api import expect

from billing.invoices.issuing import issue_due, save_buyer, save_seller
from billing.invoices.models import Buyer, Seller
from billing.models import MonthlyUsage
from scoring.insights.reports import tasks
from tests.factories import add_cohort
from tests.insights.reports.conftest import calls_on

LOGO = b'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"><circle cx="15" cy="15" r="9"/></svg>'


def printed_pages(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter")))


def test_a_report_is_made_quoted_shared_printed_and_revoked(page, browser, live_server, workspace, settings):
    settings.PUBLIC_URL = live_server.url
    add_cohort(workspace)
    calls_on(workspace, "2026-03-03", good=3, bad=1)
    page.goto("/w/clinic/reports/logo/")
    page.get_by_label("Image").set_input_files({"name": "logo.svg", "mimeType": "image/svg+xml", "buffer": LOGO})
    page.get_by_role("button", name="Save the logo").click()
    page.get_by_label("Workspace", exact=True).get_by_role("link", name="Reports").click()
    page.get_by_role("link", name="New report").click()
    page.get_by_role("button", name="Last month").click()
    expect(page.get_by_label("First day")).to_have_value(re.compile("-01$"))
    page.get_by_label("First day").fill("2026-03-01")
    page.get_by_label("Last day").fill("2026-03-31")
    page.get_by_role("button", name="Make the report").click()
    expect(page.get_by_text("is being made")).to_be_visible()
    tasks.make_reports()
    page.get_by_role("link", name="Add a quote").click()
    page.get_by_role("link", name="2026-03-03-3").click()
    page.get_by_label("Yes?").check()
    page.get_by_role("button", name="Add the quote").click()
    page.get_by_role("button", name="Share by a link").click()

    with browser.new_context() as elsewhere:
        reader = elsewhere.new_page()
        reader.goto(page.get_by_label("Link", exact=True).input_value())
        expect(reader.get_by_text("75.0% of calls met the standard.")).to_be_visible()
        expect(reader.locator("figure dd")).to_have_text(["Yes?"])
        expect(reader.get_by_alt_text("Logo of Clinic")).to_have_js_property("naturalWidth", 90)
        expect(reader.get_by_role("link")).to_have_count(0)
        reader.emulate_media(media="print", color_scheme="dark")
        expect(reader.get_by_role("article")).to_have_css("background-color", "rgb(255, 255, 255)")
        assert printed_pages(reader) == printed_pages(page) <= 2

        page.get_by_role("button", name="Revoke").click()
        page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
        expect(page.get_by_text("The link no longer works.")).to_be_visible()
        assert reader.reload().status == 404
        expect(reader.get_by_role("heading")).to_have_text("This link no longer works")


def test_the_longest_invoice_prints_on_one_page(page, workspace):
    def lines(length):
        return "\n".join([("Wide words " * 30)[: length // 6 - 1]] * 6)

    party = {"name": "Wide Name " * 12, "address": lines(300), "tax_id": "9" * 50, "email": "a" * 88 + "@example.com"}
    save_seller(Seller(**party, terms=lines(600)))
    save_buyer(buyer=Buyer(**party, workspace=workspace, reference="PO 12345, " * 10), actor="Test")
    terms = {"price_per_minute": "0.1234", "free_minutes": 100, "closed_at": workspace.created_at}
    MonthlyUsage.objects.create(workspace=workspace, month=date(2026, 3, 1), seconds=10**9, results=10**7, **terms)
    issue_due(workspace)
    page.goto("/w/clinic/usage/")
    page.get_by_role("link", name="Invoice INV-000001").click()
    expect(page.locator("tfoot td")).to_have_text("$2,056,654.33")
    assert printed_pages(page) == 1
