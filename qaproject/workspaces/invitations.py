"""Inviting someone. The link stands for their address: it can open a new account, but never enters an existing one."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from qaproject.common import locks, rate_limits
from qaproject.workspaces.members import add_member
from qaproject.workspaces.models import (
    Activity,
    Actor,
    Invitation,
    Membership,
    Role,
    User,
    Workspace,
    digest,
)

LIFETIME = timedelta(days=7)
PER_HOUR = 100


def may_see_links(user: User) -> bool:
    """Whoever holds a link can claim its address across the service, so one team's admin must not hold it for all."""
    if settings.EMAIL_HOST:
        return False
    administered = user.memberships.filter(role=Role.ADMIN).values("workspace")
    return user.is_superuser or not Workspace.objects.filter(is_demo=False).exclude(pk__in=administered).exists()


def invite(*, workspace: Workspace, email: str, role: Role, actor: User) -> str:
    """Mails the link and returns it. Any earlier link for the address stops working. Raises ValidationError."""
    email = email.lower()
    if Membership.objects.filter(workspace=workspace, user__email=email).exists():
        raise ValidationError(f"{email} is already a member.")
    if rate_limits.spend(f"invitations:{actor.pk}", limit=PER_HOUR, seconds=3600):
        raise ValidationError(f"You may send {PER_HOUR} invitations an hour. Try again later.")
    with transaction.atomic():
        terms = {"role": role, "invited_by": actor, "expires_at": timezone.now() + LIFETIME}
        invitation, _ = Invitation.objects.update_or_create(workspace=workspace, email=email, defaults=terms)
        link = renew_link(invitation)
        _mail(invitation, link)
        Activity.record(workspace=workspace, actor=actor, action=f"Invited {email} as {role}")
    return link


def renew_link(invitation: Invitation) -> str:
    token = secrets.token_urlsafe(32)
    invitation.hashed, invitation.expires_at = digest(token), timezone.now() + LIFETIME
    invitation.save(update_fields=["hashed", "expires_at"])
    return settings.PUBLIC_URL + reverse("invitation", args=[token])


def _mail(invitation: Invitation, link: str) -> None:
    subject = " ".join(f"Join {invitation.workspace} on CallQA".split())
    body = render_to_string("workspaces/invitation.txt", {"invitation": invitation, "link": link, "valid": LIFETIME})
    if not send_mail(subject, body, None, [invitation.email], fail_silently=True):
        raise ValidationError("The mail server did not take the invitation. Check the address, or tell the operator.")


@transaction.atomic
def withdraw(*, invitation: Invitation, actor: Actor) -> None:
    invitation.delete()
    Activity.record(workspace=invitation.workspace, actor=actor, action=f"Withdrew the invitation of {invitation}")


def open_invitations(token: str) -> QuerySet[Invitation]:
    return Invitation.objects.filter(hashed=digest(token), expires_at__gt=timezone.now(), invited_by__is_active=True)


def has_account(email: str) -> bool:
    """A sign-up that was never confirmed does not hold the address."""
    return User.objects.filter(email=email, emailaddress__verified=True).exists()


@transaction.atomic
def accept(*, invitation: Invitation, user: User) -> None:
    _use_up(invitation)
    add_member(workspace=invitation.workspace, user=user, role=Role(invitation.role), actor=user)


@transaction.atomic
def accept_with_new_account(*, invitation: Invitation, password: str | None) -> User:
    user = open_account(email=invitation.email, password=password)
    accept(invitation=invitation, user=user)
    return user


@transaction.atomic
def open_account(*, email: str, password: str | None) -> User:
    """For someone who has shown that the address is theirs. With no password, they use single sign-on."""
    locks.hold(f"account:{email}")
    if has_account(email):
        raise ValidationError("This address has an account by now. Sign in to accept.")
    User.objects.filter(email=email, emailaddress__verified=False).delete()
    return User.objects.create_user(email, password)


def _use_up(invitation: Invitation) -> None:
    deleted, _ = Invitation.objects.filter(pk=invitation.pk, hashed=invitation.hashed).delete()
    if not deleted:
        raise ValidationError("This invitation was used or withdrawn a moment ago.")
