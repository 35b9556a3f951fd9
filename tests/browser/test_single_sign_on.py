import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from qaproject.workspaces import invitations
from qaproject.workspaces.models import Role
from tests.workspaces.sign_on_provider import add_person, running_provider, use_provider


@pytest.fixture
def provider(settings, visitor):
    with running_provider() as url:
        use_provider(settings, url)
        # The provider's page names a style sheet on the internet, and has no icon.
        for unserved in (re.compile("^https://"), f"{url}/favicon.ico"):
            visitor.route(unserved, lambda route: route.fulfill(body="", content_type="text/css"))
        yield url


def authorize(page, sub):
    page.get_by_placeholder("sub").fill(sub)
    page.get_by_role("button", name="Authorize").click()


def sign_out(page):
    page.get_by_label("Account of").click()
    page.get_by_role("button", name="Sign out").click()


def test_a_newcomer_joins_by_sign_on_and_comes_back_by_it(visitor, provider, workspace, owner):
    add_person(provider, "7", "new@example.com")
    link = invitations.invite(workspace=workspace, email="new@example.com", role=Role.VIEWER, actor=owner)
    visitor.goto(urlsplit(link).path)
    visitor.get_by_role("button", name="Join with Acme ID").click()
    authorize(visitor, "7")
    expect(visitor.get_by_label("Account of new@example.com")).to_be_visible()
    sign_out(visitor)
    visitor.goto("/w/clinic/calls/")
    visitor.get_by_role("button", name="Sign in with Acme ID").click()
    authorize(visitor, "7")
    visitor.wait_for_url("**/w/clinic/calls/")


def test_a_member_is_led_to_link_their_account(visitor, provider, workspace, owner, console_errors):
    add_person(provider, "8", owner.email)
    visitor.goto("/")
    visitor.get_by_role("button", name="Sign in with Acme ID").click()
    authorize(visitor, "8")
    visitor.get_by_role("link", name="Sign in and link").click()
    assert "403" in console_errors.pop()
    visitor.get_by_label("Email").fill(owner.email)
    visitor.get_by_label("Password").fill("owner-password")
    visitor.get_by_role("button", name="Sign in", exact=True).click()
    visitor.get_by_role("button", name="Link to Acme ID").click()
    authorize(visitor, "8")
    visitor.get_by_label("Password").fill("owner-password")
    visitor.get_by_role("button", name="Confirm").click()
    expect(visitor.get_by_text("Linked to owner@example.com")).to_be_visible()
