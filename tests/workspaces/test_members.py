from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.urls import reverse

from qaproject.workspaces.invitations import invite
from qaproject.workspaces.members import change_role
from qaproject.workspaces.models import Activity, Membership, Role, User
from tests.clients import signed_in
from tests.html import url_of, words


def about(user, route):
    membership = user.memberships.get()
    return reverse(route, args=[membership.workspace.slug, membership.pk])


def test_an_admin_changes_a_role_and_removes_a_member(pages, teammate):
    pages.post(about(teammate, "member-role"), {"role": "viewer"})
    pages.post(about(teammate, "member-role"), {"role": "owner"})
    assert teammate.memberships.get().role == "viewer"
    pages.post(about(teammate, "member-remove"))
    assert signed_in(teammate).get(reverse("members", args=["clinic"])).status_code == 404
    assert list(Activity.objects.order_by("id").values_list("action", flat=True)) == [
        "Changed the role of teammate@example.com to viewer",
        "Removed teammate@example.com",
    ]


def test_a_reviewer_may_leave_but_not_manage(teammate):
    client = signed_in(teammate)
    assert client.post(about(teammate, "member-role"), {"role": "admin"}).status_code == 403
    assert client.post(reverse("member-leave", args=["clinic"])).url == "/"
    assert not teammate.memberships.exists()


def test_a_member_of_another_workspace_is_not_found(pages, outsider, other_workspace):
    assert pages.post(reverse("member-remove", args=["clinic", outsider.memberships.get().pk])).status_code == 404


def test_the_last_active_admin_cannot_step_down_or_leave(pages, owner, teammate):
    Membership.objects.update(role=Role.ADMIN)
    User.objects.filter(pk=teammate.pk).update(is_active=False)
    for url in (about(owner, "member-role"), about(owner, "member-remove"), reverse("member-leave", args=["clinic"])):
        assert "is the only admin" in pages.post(url, {"role": "viewer"}, follow=True).text
    assert owner.memberships.get().is_admin


@pytest.mark.django_db(transaction=True)
def test_two_admins_who_step_down_at_once_leave_one(teammate):
    together = Barrier(2)

    def step_down(membership):
        connection.ensure_connection()
        together.wait()
        try:
            change_role(membership=membership, role=Role.VIEWER, actor="Test")
        except ValidationError:
            pass
        finally:
            connection.close()

    for _ in range(5):
        Membership.objects.update(role=Role.ADMIN)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(step_down, Membership.objects.select_related("workspace", "user")))
        assert Membership.objects.filter(role=Role.ADMIN).count() == 1


@pytest.mark.parametrize(("route", "sent"), [("member-role", {"role": "viewer"}), ("member-remove", {})])
def test_invitations_that_go_with_an_admin_are_named_and_logged(pages, workspace, teammate, route, sent):
    teammate.memberships.update(role=Role.ADMIN)
    invite(workspace=workspace, email="new@example.com", role=Role.VIEWER, actor=teammate)
    page = pages.post(url_of(route, teammate.memberships.get()), sent, follow=True)
    assert "no longer work. An admin can invite again: new@example.com." in words(page)
    assert workspace.activity_set.filter(action__startswith="Withdrew the invitation of new@example.com").exists()
