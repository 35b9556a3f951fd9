import re
import socket
import threading
import time

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.core.mail import EmailMessage
from django.test import Client
from django.urls import reverse

from qaproject.workspaces.first_user import create_first_user
from qaproject.workspaces.models import User
from qaproject.workspaces.sign_in import mail_thread

NEW_PASSWORD = "a long new password"


def sign_in(client, email="owner@example.com", password="owner-password"):
    return client.post(reverse("account_login"), {"login": email, "password": password})


def is_signed_in(client):
    return "_auth_user_id" in client.session


def wait_for_mail():
    mail_thread.submit(int).result()


def link_in(outbox):
    wait_for_mail()
    return re.search(r"http://\S+", outbox[0].body)[0]


def test_the_first_user_signs_in_with_what_was_printed(db, client):
    email, password = create_first_user()
    assert sign_in(client, email.capitalize(), password).url == "/"
    assert client.get("/").url == "/w/main/"


def test_guessing_is_throttled_even_once_the_guess_is_right(owner, client):
    for _ in range(5):
        sign_in(client, password="wrong")
    assert "Too many failed login attempts" in sign_in(client).text
    assert not is_signed_in(client)


def test_a_deactivated_user_stays_out(owner, client):
    User.objects.update(is_active=False)
    sign_in(client)
    assert not is_signed_in(client)


def test_a_reset_link_names_the_public_address_and_works_once(owner, client, mailoutbox, settings):
    client.post(reverse("account_reset_password"), {"email": owner.email}, headers={"host": "localhost:9"})
    link = link_in(mailoutbox)
    assert link.startswith(settings.PUBLIC_URL + "/")
    done = client.post(client.get(link).url, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}, follow=True)
    assert 'href="/accounts/login/">Sign in</a>' in done.text
    sign_in(client, password=NEW_PASSWORD)
    assert is_signed_in(client)
    assert Client().get(link, follow=True).context["token_fail"]


def test_a_reset_for_an_unknown_address_looks_the_same_and_mails_nobody(db, client, mailoutbox):
    response = client.post(reverse("account_reset_password"), {"email": "nobody@example.com"})
    wait_for_mail()
    assert (response.url, mailoutbox) == (reverse("account_reset_password_done"), [])


def test_a_reset_looks_the_same_when_the_mail_server_refuses(owner, client, settings, caplog):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = not_listening.getsockname()
        response = client.post(reverse("account_reset_password"), {"email": owner.email})
        wait_for_mail()
    assert response.url == reverse("account_reset_password_done")
    assert "The mail server did not take" in caplog.text and "ConnectionRefusedError" in caplog.text


def test_a_reset_does_not_wait_for_the_mail_server(owner, client, monkeypatch):
    answered, sent = threading.Event(), []
    monkeypatch.setattr(EmailMessage, "send", lambda _: sent.append(answered.wait(10)))
    client.post(reverse("account_reset_password"), {"email": owner.email})
    answered.set()
    wait_for_mail()
    assert sent == [True]


def test_changing_the_password_signs_out_other_browsers(pages, client):
    sign_in(client)
    change = {"oldpassword": "owner-password", "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    pages.post(reverse("account_change_password"), change)
    assert pages.get("/").url == "/w/clinic/"
    assert client.get("/").url.startswith(reverse("account_login"))


@pytest.fixture
def two_factor(workspace):
    """Turns it on for the owner, and gives the app's key and the recovery codes."""
    client = Client()
    sign_in(client)
    client.post(reverse("account_reauthenticate"), {"password": "owner-password"})
    key = client.get(reverse("mfa_activate_totp")).context["form"].secret
    code = format_hotp_value(hotp_value(key, int(time.time()) // 30))
    return key, client.post(reverse("mfa_activate_totp"), {"code": code}, follow=True).context["unused_codes"]


def test_two_factor_guards_every_page_and_a_recovery_code_works_once(two_factor):
    for works in (True, False):
        client = Client()
        assert sign_in(client).url == reverse("mfa_authenticate")
        assert client.get("/admin/", follow=True).request["PATH_INFO"] == reverse("mfa_authenticate")
        sign_in(client)
        client.post(reverse("mfa_authenticate"), {"code": two_factor[1][0]})
        assert is_signed_in(client) is works


def test_the_authenticator_key_is_encrypted_at_rest(two_factor):
    stored = Authenticator.objects.get(type=Authenticator.Type.TOTP).data["secret"]
    assert stored.startswith("gAAAA") and two_factor[0] not in stored


def test_sign_up_is_closed_by_default(db, client):
    response = client.post(reverse("account_signup"), {"email": "new@example.com", "password1": NEW_PASSWORD})
    assert "by invitation" in response.text and not User.objects.exists()
    assert reverse("account_signup") not in client.get(reverse("account_login")).text


def test_open_sign_up_needs_the_address_confirmed(db, client, settings, mailoutbox):
    settings.OPEN_SIGNUP = True
    client.post(reverse("account_signup"), {"email": "new@example.com", "password1": NEW_PASSWORD})
    sign_in(client, "new@example.com", NEW_PASSWORD)
    assert not is_signed_in(client)
    client.post(link_in(mailoutbox))
    sign_in(client, "new@example.com", NEW_PASSWORD)
    assert client.post(reverse("workspace-create"), {"name": "Bank", "time_zone": "Asia/Tokyo"}).url == "/w/bank/"
    assert User.objects.get().memberships.get().is_admin


def test_users_cannot_add_an_address_to_their_account(pages, owner):
    pages.post(reverse("account_email"), {"action_add": "", "email": "someone@example.com"})
    assert owner.emailaddress_set.count() == 1
