"""Deleting a workspace: it closes at once, and its rows, perhaps millions, are purged in the background."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.core.mail import send_mail
from django.db import transaction
from django.utils import timezone

from billing.invoices.issuing import close_account
from cohorts.models import Cohort
from cohorts.save import hold_cohorts
from qaproject.celery import wake
from qaproject.common import locks
from qaproject.workspaces.members import hold_members
from qaproject.workspaces.models import Actor, ApiKey, Invitation, Membership, Workspace
from qaproject.workspaces.notices import admin_addresses
from scoring.notifications.alerts.actions import discard
from scoring.notifications.alerts.models import Alert
from scoring.notifications.deliveries.models import Delivery, Destination, State
from scoring.operations.workspaces import tables

ALL_CLEAR_WAIT = timedelta(minutes=2)


@transaction.atomic
def delete_workspace(*, workspace: Workspace, actor: Actor) -> None:
    """Nobody can reach it afterwards, nothing more is scored, and its address is free for a new workspace."""
    hold_members(workspace)
    hold_cohorts(workspace, changing=True)
    closed = {"deleted_at": timezone.now(), "slug": f"deleted-{workspace.pk.hex}"}
    if not Workspace.objects.filter(pk=workspace.pk).update(**closed):
        return
    _tell_other_admins(workspace, actor)
    Cohort.objects.filter(workspace=workspace).update(deleting=True, enabled=False)
    for alert in Alert.objects.filter(workspace=workspace).select_for_update().order_by("pk"):
        discard(alert, why="The workspace was deleted, and the alert with it.")
    Destination.objects.filter(workspace=workspace, retired=False).update(enabled=False)
    close_account(workspace)
    for way_in in (Membership, Invitation, ApiKey):
        way_in._default_manager.filter(workspace=workspace).delete()
    # Django admin's own log holds names, and has no workspace column.
    named = [workspace.pk, *Cohort.with_deleting.filter(workspace=workspace).values_list("pk", flat=True)]
    LogEntry.objects.filter(object_id__in=map(str, named)).delete()
    wake("scoring.operations.tasks.purge_workspaces")


def purge_some() -> bool:
    """One chunk of each deleted workspace, so that a large one holds up no other. Returns whether there was any."""
    deleted = Workspace.with_deleted.exclude(deleted_at=None)
    return sum(_purge_chunk(workspace) for workspace in deleted if not _awaits_all_clear(workspace)) > 0


@transaction.atomic
def _purge_chunk(workspace: Workspace) -> bool:
    if not locks.try_hold(f"purge:{workspace.pk}"):
        return False
    if not tables.delete_chunk(workspace):
        workspace.delete()
    return True


def _awaits_all_clear(workspace: Workspace) -> bool:
    """Whoever was paged by one of its alerts must hear that it has ended."""
    if workspace.deleted_at and timezone.now() - workspace.deleted_at >= ALL_CLEAR_WAIT:
        return False
    recipients = Destination.objects.filter(workspace=workspace, retired=True)
    return Delivery.objects.filter(destination__in=recipients, state=State.PENDING).exists()


def _tell_other_admins(workspace: Workspace, actor: Actor) -> None:
    if others := [address for address in admin_addresses(workspace) if address != str(actor)]:
        subject = " ".join(f"[{workspace}] The workspace was deleted".split())
        body = f"{actor} deleted the workspace “{workspace}” at {settings.PUBLIC_URL}, with all that it held.\n"
        transaction.on_commit(partial(send_mail, subject, body, None, others, fail_silently=True))
