"""Telling a workspace's admins, or one member, something once."""

from uuid import UUID

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Q, QuerySet
from django.utils import timezone

from qaproject.celery import wake
from qaproject.common import rate_limits
from qaproject.common.turns import release_database
from qaproject.workspaces.models import Membership, Notice, Role, Workspace

TASK = "qaproject.workspaces.tasks.mail_notices"
RETRY_SECONDS = 120


def tell_admins(*, workspace: Workspace, topic: str, subject: str, body: str) -> None:
    """Does nothing while a notice on the topic stands."""
    _, created = Notice.objects.get_or_create(
        workspace=workspace, topic=topic, defaults={"subject": subject[:255], "body": body}
    )
    if created:
        wake(TASK)


def withdraw_notice(workspace_id: UUID, topic: str) -> None:
    Notice.objects.filter(workspace=workspace_id, topic=topic).delete()


def admin_addresses(workspace: Workspace) -> list[str]:
    return _addresses(Q(workspace=workspace, role=Role.ADMIN))


def _addresses(members: Q) -> list[str]:
    return list(Membership.objects.filter(members, user__is_active=True).values_list("user__email", flat=True))


def tell_member(*, workspace: Workspace, email: str, topic: str, subject: str, body: str) -> None:
    """Does nothing if no member has the address."""
    if member := Membership.objects.filter(workspace=workspace, user__email=email).first():
        Notice.objects.create(workspace=workspace, member=member, topic=topic, subject=subject[:255], body=body)
        wake(TASK)


def notices_for(member: Membership) -> QuerySet[Notice]:
    own = Q(member=member) | Q(member=None) if member.is_admin else Q(member=member)
    return Notice.objects.filter(own, workspace=member.workspace_id)


def mail_unsent() -> bool:
    """Tries each notice once, and so always returns False."""
    unsent = Notice.objects.filter(mailed_at=None).select_related("workspace").order_by("created_at")
    for notice_id in unsent.values_list("pk", flat=True):
        # One attempt in each window, whichever worker makes it, so no lock is held while the mail server answers.
        if rate_limits.spend(f"notice:{notice_id}", limit=1, seconds=RETRY_SECONDS):
            continue
        if notice := unsent.filter(pk=notice_id).first():
            _mail(notice)
    return False


def _mail(notice: Notice) -> None:
    workspace = notice.workspace
    subject = " ".join(f"[{workspace}] {notice.subject}".split())
    body = f"{notice.body}\n\n{settings.PUBLIC_URL}/w/{workspace.slug}/\n"
    recipients = _addresses(Q(pk=notice.member_id)) if notice.member_id else admin_addresses(workspace)
    release_database()
    # An unreachable mail server leaves the notice for a later beat.
    if not recipients or send_mail(subject, body, None, recipients, fail_silently=True):
        Notice.objects.filter(pk=notice.pk).update(mailed_at=timezone.now())
