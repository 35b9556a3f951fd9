import re
from datetime import timedelta

import pytest
from cryptography.fernet import InvalidToken
from django.core import mail
from django.test import Client
from django.utils import timezone

from qaproject.common import submissions
from qaproject.common.encryption import cipher
from qaproject.common.models import Submission
from qaproject.workspaces.models import ApiKey, Invitation, Workspace
from qaproject.workspaces.pages import api_keys
from scoring.intake.connections.models import Connection
from scoring.notifications.deliveries.models import Destination
from tests.html import hidden_fields, words
from tests.parallel import in_parallel

KEYS, KEY = "/w/clinic/settings/api-keys/", {"name": "Dashboard", "role": "viewer"}


def opened(client, url, /, **typed):
    return hidden_fields(client.get(url)) | typed


def twin(client):
    """The same browser, as it was before an answer set any cookie."""
    other = Client()
    other.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
    return other


@pytest.mark.parametrize(
    ("url", "typed", "made"),
    [
        (KEYS, KEY, ApiKey.objects),
        ("/workspaces/new/", {"name": "Shop", "time_zone": "UTC"}, Workspace.objects.filter(name="Shop")),
        ("/w/clinic/connections/new/?source=livekit", {"name": "Bot"}, Connection.objects),
        ("/w/clinic/settings/members/", {"email": "new@example.com", "role": "viewer"}, Invitation.objects),
        (
            "/w/clinic/settings/webhooks/",
            {"url": "https://hooks.invalid/", "events": "call.scored"},
            Destination.objects,
        ),
    ],
)
def test_a_form_sent_twice_acts_once_and_answers_alike(pages, settings, url, typed, made):
    settings.OPEN_SIGNUP = True
    form = opened(pages, url, **typed)
    first, stored = pages.post(url, form), list(made.values())
    second = pages.post(url, form)
    assert len(stored) == 1 and list(made.values()) == stored and len(mail.outbox) <= 1
    assert (second.status_code, second.content, second.headers) == (first.status_code, first.content, first.headers)


def test_the_same_words_on_a_fresh_page_and_other_words_on_the_same_page_are_new(pages):
    form = opened(pages, KEYS, **KEY)
    for each in (form, form | {"name": "Warehouse"}, opened(pages, KEYS, **KEY)):
        pages.post(KEYS, each)
    assert ApiKey.objects.count() == 3


@pytest.mark.django_db(transaction=True)
def test_requests_that_overlap_all_get_the_one_key(pages):
    form = opened(pages, KEYS, **KEY)
    answers = in_parallel(*[lambda: twin(pages).post(KEYS, form).text] * 4)
    assert len(set(answers)) == 1 and ApiKey.objects.get().prefix in answers[0]


def test_the_answer_to_a_click_that_the_browser_dropped_comes_with_its_message(pages):
    form = opened(pages, KEYS)
    key, _ = ApiKey.issue(workspace=Workspace.objects.get(), name="Old", role="viewer")
    twin(pages).post(f"{KEYS}{key.pk}/revoke/", form)
    assert "is revoked." in words(pages.post(f"{KEYS}{key.pk}/revoke/", form, follow=True))


def test_a_second_click_on_sign_in_works_with_the_cookies_of_the_first_or_without(owner, workspace):
    browser = Client(enforce_csrf_checks=True)
    form = opened(browser, "/accounts/login/", login=owner.email, password="owner-password")
    before = twin(browser)
    for client in (browser, browser, before):
        assert "Cohorts" in words(client.post("/accounts/login/", form, follow=True))


def test_the_database_and_the_servers_keys_do_not_open_the_answer(pages):
    secret = re.search(r"cqa_[\w-]{40,}", pages.post(KEYS, opened(pages, KEYS, **KEY)).text)[0]
    sealed = bytes(Submission.objects.get().answer)
    assert secret.encode() not in sealed
    with pytest.raises(InvalidToken):
        cipher().decrypt(sealed)


@pytest.mark.parametrize("later", ["signed out", "next day"])
def test_a_late_reload_neither_acts_nor_shows_the_secret(pages, later):
    form = opened(pages, KEYS, **KEY)
    pages.post(KEYS, form)
    if later == "signed out":
        pages.post("/accounts/logout/")
    else:
        Submission.objects.update(sent_at=timezone.now() - timedelta(days=1))
        submissions.forget_old()
        assert Submission.objects.get().answer is None
    again = pages.post(KEYS, form)
    assert again.status_code == 409 and "it was not done again" in words(again) and "cqa_" not in again.text
    assert ApiKey.objects.count() == 1


def test_a_form_whose_first_request_never_ended_says_so(pages, monkeypatch):
    monkeypatch.setattr(submissions, "WAIT_SECONDS", 0)
    form = opened(pages, KEYS, **KEY)
    pages.post(KEYS, form)
    Submission.objects.update(finished=False, answer=None)
    assert "has no answer yet" in words(pages.post(KEYS, form)) and ApiKey.objects.count() == 1


def test_a_form_that_met_an_error_can_be_sent_again(pages, monkeypatch):
    form, pages.raise_request_exception = opened(pages, KEYS, **KEY), False
    with monkeypatch.context() as broken:
        broken.setattr(api_keys, "create_key", None)
        assert pages.post(KEYS, form).status_code == 500
    assert pages.post(KEYS, form).status_code == 200 and ApiKey.objects.count() == 1
