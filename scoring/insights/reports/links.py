"""Sharing a report by a link that expires and can be revoked, and mailing such links."""

import secrets
import smtplib
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from qaproject.celery import wake
from qaproject.common import leases, rate_limits
from qaproject.common.turns import release_database
from qaproject.workspaces.models import Activity, Actor, digest
from qaproject.workspaces.notices import tell_admins
from scoring.insights.reports.models import Link, Report

MAIL_TASK = "scoring.insights.reports.tasks.mail_reports"
MAX_LINKS, MAILS_PER_HOUR = 100, 100


@transaction.atomic
def share(*, report: Report, days: int, email: str = "", actor: Actor) -> Link:
    """Raises ValidationError."""
    if report.error:
        raise ValidationError("This report could not be made, so there is nothing to share.")
    if report.links.count() >= MAX_LINKS:
        raise ValidationError(f"A report may have {MAX_LINKS} links.")
    if email and rate_limits.spend(f"report-mail:{report.workspace_id}", limit=MAILS_PER_HOUR, seconds=3600):
        raise ValidationError(f"A workspace may mail {MAILS_PER_HOUR} links an hour. Try again later.")
    action = f"Shared the report for {report.days} {f'with {email}' if email else 'by a link'}"
    Activity.record(workspace=report.workspace, actor=actor, action=action)
    return new_link(report, days=days, email=email, created_by=str(actor))


def new_link(report: Report, *, days: int, email: str, created_by: str) -> Link:
    token, now = secrets.token_urlsafe(32), timezone.now()
    if email:
        wake(MAIL_TASK)
    return report.links.create(
        workspace_id=report.workspace_id,
        token=token,
        hashed=digest(token),
        email=email.lower(),
        due_at=now if email else None,
        expires_at=now + timedelta(days=days),
        created_by=created_by,
    )


@transaction.atomic
def revoke(*, link: Link, actor: Actor) -> None:
    if revoke_all(Link.objects.filter(pk=link.pk)):
        whose = f"the link of {link.email}" if link.email else "a link"
        action = f"Revoked {whose} to the report for {link.report.days}"
        Activity.record(workspace=link.workspace, actor=actor, action=action)


def revoke_all(links: QuerySet[Link]) -> int:
    """One that has yet to be mailed never will be."""
    return links.filter(revoked_at=None).update(revoked_at=timezone.now(), due_at=None, lease=None)


def open_link(token: str) -> Report | None:
    working = Link.objects.filter(Link.works(), hashed=digest(token), workspace__deleted_at=None)
    link = working.select_related("report__workspace").defer("token").first()
    if link:
        Link.objects.filter(pk=link.pk).update(opened_at=timezone.now())
    return link.report if link else None


def mail_next() -> bool:
    ready = Link.objects.filter(workspace__deleted_at=None, report__content__isnull=False)
    return leases.work_on_next(ready.select_related("report__workspace"), _mail, on_failure=_note_failure)


def _mail(link: Link) -> None:
    if link.state != "active":
        raise leases.Setback("The link expired before it could be mailed.", final=True)
    report, domain = link.report, settings.DEFAULT_FROM_EMAIL.rpartition("@")[2].strip("> ")
    with timezone.override(report.zone):
        body = render_to_string("insights/reports/mail.txt", {"report": report, "link": link})
    subject = " ".join(f"{report.workspace}: {report}, {report.days}".split())
    headers = {"Message-ID": f"<{link.pk}@{domain}>", "Auto-Submitted": "auto-generated"}
    release_database()
    try:
        EmailMessage(subject, body, to=[link.email], headers=headers).send()
    except smtplib.SMTPRecipientsRefused as error:
        for_good = all(code >= 500 for code, _ in error.recipients.values())
        raise leases.Setback("The mail server refused this address.", final=for_good) from None
    except smtplib.SMTPResponseException as error:
        raise leases.Setback(f"The mail server answered {error.smtp_code}.") from None
    except OSError:
        raise leases.Setback("The mail server could not be reached.") from None
    link.if_held().update(mailed_at=timezone.now(), mail_error="", due_at=None, lease=None)


def _note_failure(link: Link, setback: leases.Setback) -> None:
    Link.objects.filter(pk=link.pk).update(mail_error=str(setback))
    if link.due_at is None:
        tell_admins(
            workspace=link.workspace,
            topic=f"report-mail:{link.pk}",
            subject=f"The report for {link.report.days} did not reach {link.email}",
            body=f"{setback} Open the report to copy the link, or to mail it again.",
        )
