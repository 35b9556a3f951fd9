import re

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from qaproject.workspaces import invitations, members
from qaproject.workspaces.models import Activity, Invitation, Membership, Role, User
from tests.clients import signed_in

PASSWORD = {"password": "a long new password"}


@pytest.fixture
def invite(pages, workspace, mailoutbox):
    """Invites through the page, and gives that page and the mailed link."""

    def send(email="New@Example.com", role="reviewer"):
        page = pages.post(reverse("members", args=[workspace.slug]), {"email": email, "role": role}, follow=True)
        return page.text, mailoutbox and re.search(r"/invitations/[\w-]+/", mailoutbox[-1].body)[0]

    return send


def test_a_newcomer_chooses_a_password_and_lands_in_the_workspace(invite, client):
    _, link = invite()
    assert link.split("/")[2] not in str(Invitation.objects.values().get())
    assert "too short" in client.post(link, {"password": "short"}).text
    assert client.post(link, PASSWORD).url == "/w/clinic/"
    assert (
        Membership.objects.get(user=client.session["_auth_user_id"], user__email="new@example.com").role == "reviewer"
    )
    assert Activity.objects.latest("id").action == "Joined as reviewer"
    assert Client().post(link, PASSWORD).status_code == 404


def test_a_link_never_enters_or_changes_an_existing_account(invite, outsider, client, pages):
    _, link = invite(outsider.email)
    assert "Sign in to accept" in client.post(link, PASSWORD).text
    assert "another address" in pages.post(link, PASSWORD).text
    outsider.refresh_from_db()
    assert outsider.check_password("outsider-password") and not outsider.memberships.exists()
    assert signed_in(outsider).post(link).url == "/w/clinic/"
    assert outsider.memberships.get().role == "reviewer"


def test_an_unconfirmed_sign_up_does_not_hold_the_address(invite, client, settings):
    settings.OPEN_SIGNUP = True
    Client().post(reverse("account_signup"), {"email": "new@example.com", "password1": "the squatter's password"})
    client.post(invite()[1], PASSWORD)
    assert User.objects.get(email="new@example.com").check_password(PASSWORD["password"])


def test_a_link_stops_working_when_replaced_expired_or_withdrawn(invite, client, pages, workspace):
    replaced, link = invite()[1], invite()[1]
    assert (client.get(replaced).status_code, client.get(link).status_code) == (404, 200)
    Invitation.objects.update(expires_at=timezone.now())
    assert client.get(link).status_code == 404
    _, link = invite()
    pages.post(reverse("invitation-withdraw", args=[workspace.slug, Invitation.objects.get().pk]))
    assert client.get(link).status_code == 404


def test_an_admin_who_steps_down_takes_their_invitations_along(invite, client, owner, teammate):
    _, link = invite(role="admin")
    members.change_role(membership=teammate.memberships.get(), role=Role.ADMIN, actor=owner)
    members.remove_member(membership=owner.memberships.get(), actor=teammate)
    assert client.get(link).status_code == 404


def test_with_no_mail_server_the_only_teams_admin_sees_the_link(invite):
    page, link = invite()
    assert link in page


def test_one_of_several_teams_gets_the_link_through_the_operator(invite, other_workspace):
    page, link = invite()
    assert link not in page and "Ask the operator" in page


def test_with_a_mail_server_only_the_invitee_sees_the_link(invite, settings):
    settings.EMAIL_HOST = "mail.invalid"
    page, link = invite()
    assert link not in page and "Invitation sent to" in page


def test_an_invitation_that_cannot_be_mailed_is_an_error(invite, monkeypatch):
    monkeypatch.setattr(invitations, "send_mail", lambda *args, **options: 0)
    assert "did not take the invitation" in invite()[0]
    assert not Invitation.objects.exists()


def test_members_are_not_invited_again_and_invitations_are_limited(invite, teammate, monkeypatch):
    monkeypatch.setattr(invitations, "PER_HOUR", 1)
    assert "already a member" in invite(teammate.email.upper())[0]
    invite()
    assert "invitations an hour" in invite("another@example.com")[0]
