import re
from decimal import Decimal

import pytest
from allauth.mfa.models import Authenticator
from django.urls import reverse

from billing.models import Plan
from qaproject.workspaces.admin_sites import operator_site
from qaproject.workspaces.invitations import invite
from qaproject.workspaces.models import Activity, Invitation, Role, User, Workspace
from tests.clients import signed_in

PASSWORD = "a long new password"


@pytest.fixture
def operator(db):
    return User.objects.create_superuser("operator@example.com")


@pytest.fixture
def site(operator):
    return signed_in(operator)


def url(page, *args):
    return reverse(f"operator:workspaces_{page}", args=args)


READ_ONLY = ("billing_llmtally", "invoices_invoice")


def test_every_page_opens_for_an_operator_and_for_nobody_else(site, pages):
    names = [f"operator:{model._meta.app_label}_{model._meta.model_name}" for model in operator_site._registry]
    addresses = [reverse(f"{name}_{view}") for name in names for view in ("changelist", "add")]
    made_elsewhere = {url("invitation_add"), *(reverse(f"operator:{name}_add") for name in READ_ONLY)}
    for address in {"/operator/", *addresses} - made_elsewhere:
        assert site.get(address).status_code == 200, address
        assert pages.get(address, follow=True).status_code == 403, address


@pytest.mark.parametrize("login", ["/admin/login/", "/operator/login/"])
def test_neither_site_takes_a_password_of_its_own(client, workspace, owner, login):
    User.objects.update(is_superuser=True)
    response = client.post(login, {"username": owner.email, "password": "owner-password"})
    assert response.url.startswith(reverse("account_login"))
    assert "_auth_user_id" not in client.session


def test_an_operator_sets_the_price_and_the_workspace_sees_it_logged(site, workspace):
    plan = {"plan-TOTAL_FORMS": 1, "plan-INITIAL_FORMS": 0, "plan-0-price_per_minute": "0.1", "plan-0-free_minutes": 0}
    site.post(url("workspace_change", workspace.pk), {"name": "Clinic", **plan})
    assert Plan.of(workspace).price.cost(Decimal(600)) == 1
    assert Activity.objects.get().action == "Set the terms to 0 minutes free, then $0.1 a minute"


def test_an_operator_makes_a_workspace_with_a_user_who_can_sign_in(site, client):
    fields = {"name": "Bank", "slug": "bank", "time_zone": "UTC", "plan-TOTAL_FORMS": 1, "plan-INITIAL_FORMS": 0}
    site.post(url("workspace_add"), fields)
    site.post(
        url("user_add"), {"email": "New@Example.com", "password1": PASSWORD, "password2": PASSWORD, "is_active": 1}
    )
    member = {
        "joins": Workspace.objects.get().pk,
        "user": User.objects.get(email="new@example.com").pk,
        "role": "admin",
    }
    site.post(url("membership_add"), member)
    client.post(reverse("account_login"), {"login": "new@example.com", "password": PASSWORD})
    assert client.get("/").url == "/w/bank/"
    assert Activity.objects.get().actor == "operator@example.com (operator)"
    assert "already a member" in site.post(url("membership_add"), member).text


def test_a_changed_address_replaces_the_old_one_at_sign_in(site, owner, client):
    site.post(url("user_change", owner.pk), {"email": "moved@example.com", "is_active": 1})
    attempts = [{"login": email, "password": "owner-password"} for email in (owner.email, "moved@example.com")]
    assert [client.post(reverse("account_login"), each).status_code for each in attempts] == [200, 302]
    assert "_auth_user_id" in client.session


def test_operators_cannot_lock_themselves_out(site, operator):
    assert site.post(url("user_change", operator.pk), {"email": operator.email}).status_code == 302
    operator.refresh_from_db()
    assert operator.is_active and operator.is_superuser


def test_an_operator_cannot_take_away_the_last_admin(site, owner, workspace):
    membership = owner.memberships.get()
    assert "is the only admin" in site.post(url("membership_change", membership.pk), {"role": "viewer"}).text
    assert site.post(url("membership_delete", membership.pk), {"post": "yes"}).status_code == 403
    assert owner.memberships.get().is_admin


def test_an_operator_turns_off_two_factor_for_a_lost_phone(site, owner):
    Authenticator.objects.create(user=owner, type=Authenticator.Type.TOTP, data={})
    site.post(url("user_changelist"), {"action": "turn_off_two_factor", "_selected_action": owner.pk})
    assert not Authenticator.objects.exists()


def test_an_operator_gets_a_working_link_for_an_invitation(site, client, owner, workspace):
    old = invite(workspace=workspace, email="new@example.com", role=Role.VIEWER, actor=owner)
    chosen = {"action": "show_new_link", "_selected_action": Invitation.objects.get().pk}
    new = re.search(r"/invitations/[\w-]+/", site.post(url("invitation_changelist"), chosen).text)[0]
    assert (client.get(old).status_code, client.get(new).status_code) == (404, 200)
