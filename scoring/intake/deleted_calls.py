"""Keeping a call out once it is deleted or expired."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from django.dispatch import receiver
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.calls.transcript import Transcript, storable
from qaproject.workspaces.models import Workspace, digest
from scoring.intake.models import DeletedCall
from scoring.results.signals import calls_deleting


def call_key(external_id: str) -> str:
    return digest(storable(external_id))


def kept_since(workspace: Workspace) -> datetime | None:
    return timezone.now() - timedelta(days=workspace.retention_days) if workspace.retention_days else None


def is_expired(workspace: Workspace, started_at: datetime | None) -> bool:
    cutoff = kept_since(workspace)
    return bool(cutoff and started_at and started_at < cutoff)


def too_old(workspace: Workspace) -> str:
    """Such a call would be scored and billed, and then deleted within the hour."""
    return f"The call is older than the workspace's retention of {workspace.retention_days} days."


@receiver(calls_deleting)
def mark_deleted(*, workspace: Workspace, calls: Collection[Call], **_: object) -> None:
    """An expired call needs no mark: its date keeps it out."""
    marks = [
        DeletedCall(workspace=workspace, key=call_key(call.external_id))
        for call in calls
        if not is_expired(workspace, call.started_at)
    ]
    DeletedCall.objects.bulk_create(
        marks, update_conflicts=True, unique_fields=["workspace", "key"], update_fields=["deleted_at"]
    )


def deleted_ids(workspace: Workspace, external_ids: Iterable[str], *, after: datetime | None = None) -> set[str]:
    """Those of the ids whose call was deleted, and not sent again on purpose."""
    ids = {call_key(external_id): external_id for external_id in external_ids}
    marks = DeletedCall.objects.filter(workspace=workspace, key__in=ids)
    if after:
        marks = marks.filter(deleted_at__gte=after)
    deleted = {ids[key] for key in marks.values_list("key", flat=True)}
    back = Call.objects.filter(workspace=workspace, external_id__in=deleted)
    return deleted - set(back.values_list("external_id", flat=True))


def still_wanted(workspace: Workspace, calls: Collection[Transcript]) -> list[Transcript]:
    deleted = deleted_ids(workspace, (call.external_id for call in calls))
    # A call that began after the deletion is another call with the same id.
    return [
        call
        for call in calls
        if not is_expired(workspace, call.started_at)
        and not (call.external_id in deleted and deleted_ids(workspace, [call.external_id], after=call.started_at))
    ]
