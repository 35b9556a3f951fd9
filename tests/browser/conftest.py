"""Real Chromium against the live server. A console error or a CSP violation fails the test."""

import shutil

import pytest
from django.conf import settings
from playwright.sync_api import sync_playwright

from tests.clients import signed_in

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert path, "The browser tests need Chromium on PATH. On Debian: apt-get install chromium"
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, which Django would take for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def console_errors():
    """A test that provokes an error asserts on this list and then clears it."""
    return []


@pytest.fixture
def visitor(browser, live_server, transactional_db, console_errors):
    """A page with nobody signed in. `goto` takes a path."""
    context = browser.new_context(base_url=live_server.url, viewport={"width": 1360, "height": 900}, timezone_id="UTC")
    context.set_default_timeout(15_000)
    context.on("console", lambda message: message.type == "error" and console_errors.append(message.text))
    context.on("weberror", lambda failure: console_errors.append(str(failure.error)))
    yield context.new_page()
    context.close()
    assert console_errors == []


@pytest.fixture
def page(visitor, live_server, owner, workspace):
    """A page on which the workspace's owner is signed in."""
    session = signed_in(owner).cookies[settings.SESSION_COOKIE_NAME]
    visitor.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
    return visitor
