"""Telling a workspace's admins something once."""

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.utils import timezone

from qaproject.celery import wake
from qaproject.workspaces.models import Notice, Role, User, Workspace


def tell_admins(*, workspace: Workspace, topic: str, subject: str, body: str) -> None:
    """Does nothing while a notice on the topic stands."""
    _, created = Notice.objects.get_or_create(
        workspace=workspace, topic=topic, defaults={"subject": subject, "body": body}
    )
    if created:
        wake("qaproject.workspaces.tasks.mail_notices")


def mail_unsent() -> None:
    unsent = Notice.objects.filter(mailed_at=None).select_related("workspace").order_by("created_at")
    for notice_id in unsent.values_list("pk", flat=True):
        with transaction.atomic():
            notice = unsent.select_for_update(skip_locked=True, of=["self"]).filter(pk=notice_id).first()
            if notice:
                _mail(notice)


def _mail(notice: Notice) -> None:
    workspace = notice.workspace
    admins = User.objects.filter(memberships__workspace=workspace, memberships__role=Role.ADMIN, is_active=True)
    subject = " ".join(f"[{workspace}] {notice.subject}".split())
    body = f"{notice.body}\n\n{settings.PUBLIC_URL}/w/{workspace.slug}/\n"
    recipients = list(admins.values_list("email", flat=True))
    # An unreachable mail server leaves the notice for the next beat.
    if not recipients or send_mail(subject, body, None, recipients, fail_silently=True):
        notice.mailed_at = timezone.now()
        notice.save(update_fields=["mailed_at"])
