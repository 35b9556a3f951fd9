from playwright.sync_api import expect

from scoring.accuracy.teaching.models import Answer
from tests.accuracy.teaching.cohorts import parking_cohort, work
from tests.html import url_of
from tests.judge.taught_calls import TIPS


def test_an_admin_teaches_a_criterion_from_the_keyboard_and_undoes_it(page, workspace):
    cohort = parking_cohort(workspace, 40)
    page.goto(url_of("teach", cohort))
    page.get_by_role("link", name="Teach Parking by answering questions").click()
    expect(page.get_by_text("Reading this cohort's calls")).to_be_visible()
    work()

    def press(*keys):
        turn = page.locator(".asked").element_handle()
        for key in keys:
            page.keyboard.press(key)
        page.wait_for_function("turn => !turn.isConnected && !document.querySelector('.htmx-settling')", arg=turn)

    # Held back, so that the later keys arrive while the first is being saved.
    held = []
    page.route(
        "**/answers/**", lambda route: held.append(route) if route.request.method == "POST" else route.continue_()
    )
    expect(page.locator(".asked")).to_be_visible()
    expect(page.locator(".htmx-settling")).to_have_count(0)
    page.keyboard.type("yyn")
    page.unroute("**/answers/**")
    expect(page.locator("#tally dd")).to_have_text(["1", "0"])
    assert Answer.objects.count() == 1
    expect(page.locator(".htmx-settling")).to_have_count(0)
    press("u")
    assert not Answer.objects.exists()

    while not page.get_by_role("button", name="Put it to use").is_visible():
        assert Answer.objects.count() < 25
        press("y" if any(tip in page.locator(".asked").inner_text() for tip in TIPS) else "n")
    page.get_by_role("button", name="Put it to use").click()
    expect(page.get_by_text("The judge is learning")).to_be_visible()
    work()
    expect(page.get_by_text("Adopted, not yet proven")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Not taught")).to_be_visible()
