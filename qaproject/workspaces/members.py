"""Changing who belongs to a workspace. It always keeps an admin."""

from django.core.exceptions import ValidationError
from django.db import transaction

from qaproject.celery import wake
from qaproject.common import locks
from qaproject.workspaces.models import (
    Activity,
    Actor,
    Departure,
    Invitation,
    Membership,
    Role,
    User,
    Workspace,
)

ROLE_HELP = "Viewers read. Reviewers also override and correct. Admins also manage cohorts, members and settings."


def hold_members(workspace: Workspace) -> None:
    """Without it, two admins who step down at once would each count on the other."""
    locks.hold(f"members:{workspace.pk}")


def is_last_admin(membership: Membership) -> bool:
    admins = Membership.objects.filter(workspace=membership.workspace_id, role=Role.ADMIN, user__is_active=True)
    return list(admins.values_list("pk", flat=True)[:2]) == [membership.pk]


def require_another_admin(membership: Membership) -> None:
    hold_members(membership.workspace)
    if is_last_admin(membership):
        raise ValidationError(f"{membership.user} is the only admin. Make someone else an admin first.")


def add_member(*, workspace: Workspace, user: User, role: Role, actor: Actor) -> Membership:
    """Someone who is a member already keeps their role."""
    membership, created = Membership.objects.get_or_create(workspace=workspace, user=user, defaults={"role": role})
    if created:
        action = f"Joined as {role}" if actor == user else f"Added {user} as {role}"
        Activity.record(workspace=workspace, actor=actor, action=action)
    return membership


@transaction.atomic
def change_role(*, membership: Membership, role: Role, actor: Actor) -> list[str]:
    """Returns the addresses whose invitations it withdrew."""
    withdrawn = [] if role == Role.ADMIN else _step_down(membership, actor)
    if Membership.objects.filter(pk=membership.pk).exclude(role=role).update(role=role):
        action = f"Changed the role of {membership.user} to {role}"
        Activity.record(workspace=membership.workspace, actor=actor, action=action)
    return withdrawn


@transaction.atomic
def remove_member(*, membership: Membership, actor: Actor) -> list[str]:
    """Returns the addresses whose invitations it withdrew."""
    withdrawn = _step_down(membership, actor)
    Membership.objects.filter(pk=membership.pk).delete()
    note_departure(membership=membership, actor=actor)
    action = "Left the workspace" if actor == membership.user else f"Removed {membership.user}"
    Activity.record(workspace=membership.workspace, actor=actor, action=action)
    return withdrawn


def note_departure(*, membership: Membership, actor: Actor) -> None:
    Departure.objects.create(workspace=membership.workspace, email=membership.user.email.lower(), actor=str(actor))
    wake("scoring.notifications.alerts.tasks.evaluate_alerts")


def withdrawal_warning(addresses: list[str]) -> str:
    return f"Their open invitations no longer work. An admin can invite again: {', '.join(addresses)}."


def _step_down(membership: Membership, actor: Actor) -> list[str]:
    require_another_admin(membership)
    # A former admin could otherwise come back through an invitation to another address of theirs.
    sent = Invitation.objects.filter(workspace=membership.workspace_id, invited_by=membership.user_id)
    addresses = sorted(invitation.email for invitation in sent if not invitation.has_expired)
    sent.delete()
    for address in addresses:
        action = f"Withdrew the invitation of {address}, since {membership.user} is no longer an admin"
        Activity.record(workspace=membership.workspace, actor=actor, action=action)
    return addresses
