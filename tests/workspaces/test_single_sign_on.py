import base64
import hashlib
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import get_user
from django.test import Client

from qaproject.workspaces import invitations
from qaproject.workspaces.models import Invitation, Role, User
from tests.clients import signed_in
from tests.workspaces.sign_on_provider import add_person, running_provider, use_provider

START, LINKS = "/accounts/oidc/sso/login/", "/accounts/sign-on/"


@pytest.fixture(scope="module")
def provider_url():
    with running_provider() as url:
        yield url


@pytest.fixture
def provider(provider_url, settings, db):
    use_provider(settings, provider_url)
    return provider_url


def way_back(client, answer, **fields):
    there = client.post(START, fields).context["url"]
    return requests.post(there, answer, allow_redirects=False).headers["Location"]


def sign_on(client, sub, **fields):
    return client.get(way_back(client, {"sub": sub}, **fields))


def link(user, sub, password="owner-password"):
    client = signed_in(user)
    client.post(sign_on(client, sub, process="connect")["Location"], {"password": password})
    assert SocialAccount.objects.exists()
    return client


def invite(workspace, owner, email):
    return urlsplit(invitations.invite(workspace=workspace, email=email, role=Role.REVIEWER, actor=owner)).path


def test_without_a_provider_nothing_is_offered(client, db):
    assert START not in client.get("/accounts/login/").text
    assert client.post(START).status_code == client.get(START + "callback/").status_code == 404


def test_the_code_is_redeemed_with_the_verifier_of_its_challenge(provider, client, monkeypatch):
    sent, send = [], requests.Session.send
    monkeypatch.setattr(requests.Session, "send", lambda self, it, **more: sent.append(it) or send(self, it, **more))
    sign_on(client, "someone")
    (asked,) = (parse_qs(urlsplit(each.url).query) for each in sent if "/authorize" in each.url)
    (redeemed,) = (parse_qs(each.body) for each in sent if each.url.endswith("/token"))
    challenge = base64.urlsafe_b64encode(hashlib.sha256(redeemed["code_verifier"][0].encode()).digest()).rstrip(b"=")
    assert (asked["code_challenge_method"], asked["code_challenge"]) == (["S256"], [challenge.decode()])


@pytest.mark.parametrize("open_signup", [False, True])
def test_an_address_never_opens_an_existing_account(
    provider, client, settings, workspace, owner, outsider, open_signup
):
    settings.OPEN_SIGNUP = open_signup
    add_person(provider, "namesake", outsider.email.upper())
    for came_from in ("", invite(workspace, owner, outsider.email)):
        assert "No account is linked yet" in sign_on(client, "namesake", next=came_from).text
    assert get_user(client).is_anonymous and not SocialAccount.objects.exists() and Invitation.objects.exists()


def test_an_invitation_counts_only_by_its_link(provider, client, workspace, owner):
    path = invite(workspace, owner, "new@example.com")
    add_person(provider, "new", "new@example.com")
    assert sign_on(client, "new").status_code == sign_on(client, "new", next="/invitations/x/").status_code == 403
    assert sign_on(client, "new", next=path)["Location"] == "/w/clinic/"
    user = get_user(client)
    assert (user.email, user.memberships.get().role, user.has_usable_password()) == (
        "new@example.com",
        "reviewer",
        False,
    )
    assert sign_on(Client(), "another", next=path).status_code == 403
    assert "no password" in client.post(LINKS, {"account": SocialAccount.objects.get().pk}).text
    assert client.get("/accounts/password/set/").status_code == 200


@pytest.mark.parametrize("verified", [True, False])
def test_open_sign_up_takes_only_a_verified_address(provider, client, settings, verified):
    settings.OPEN_SIGNUP = True
    add_person(provider, "walk-in", "Walk.In@example.com", verified)
    sign_on(client, "walk-in")
    assert get_user(client).is_authenticated is User.objects.filter(email="walk.in@example.com").exists() is verified


def test_a_link_follows_the_person_and_not_the_address(provider, client, owner, outsider):
    linked = link(owner, "person")
    assert "another CallQA account" in link(outsider, "person", "outsider-password").get(LINKS).text
    add_person(provider, "person", outsider.email)
    assert sign_on(client, "person", next="https://elsewhere.invalid/")["Location"] == "/"
    assert get_user(client) == owner
    linked.post(LINKS, {"account": SocialAccount.objects.get().pk})
    assert sign_on(Client(), "person").status_code == 403


def test_linking_asks_for_the_password(provider, pages, owner):
    asked = sign_on(pages, "person", process="connect")["Location"]
    assert "reauthenticate" in asked and not SocialAccount.objects.exists()
    pages.post(asked, {"password": "owner-password"})
    assert SocialAccount.objects.get().user == owner


def test_another_provider_does_not_inherit_the_links(provider, client, owner, settings):
    link(owner, "1")
    with running_provider() as other:
        use_provider(settings, other)
        assert sign_on(client, "1").status_code == 403


def test_two_factor_and_a_closed_account_still_hold(provider, client, owner):
    link(owner, "person")
    TOTP.activate(owner, generate_totp_secret())
    assert sign_on(client, "person")["Location"] == "/accounts/2fa/authenticate/"
    User.objects.update(is_active=False)
    assert sign_on(client, "person")["Location"] == "/accounts/inactive/"
    assert get_user(client).is_anonymous


def test_an_answer_counts_only_in_the_browser_that_asked(provider, client, owner):
    link(owner, "person")
    assert client.get(way_back(Client(), {"sub": "person"})).status_code == 401
    assert get_user(client).is_anonymous


def test_a_provider_that_fails_gets_a_page_and_a_line_in_the_log(provider, client, settings, caplog):
    with running_provider() as brief:
        use_provider(settings, brief)
        back = way_back(client, {"sub": "person"})
        settings.OIDC_ISSUER += "/wrong"
        for reply in (client.get(back), client.post(START)):
            assert reply.status_code == 502 and "no usable answer from Acme ID" in reply.text
    assert "Single sign-on failed: HTTPError" in caplog.text
