"""The copies of a call that are still on their way in, and keeping a call out once it is deleted or expired."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.calls.transcript import Transcript, storable
from qaproject.workspaces.models import Workspace, digest
from scoring.connections.models import Arrival, DeletedCall
from scoring.uploads.models import RejectedRow, Stage, StagedCall, Upload

UNREAD_FILE = "A call was deleted while this file waited, and the file may have held it. Upload the file again."


def call_key(external_id: str) -> str:
    return digest(storable(external_id))


def kept_since(workspace: Workspace) -> datetime | None:
    return timezone.now() - timedelta(days=workspace.retention_days) if workspace.retention_days else None


def is_expired(workspace: Workspace, started_at: datetime | None) -> bool:
    cutoff = kept_since(workspace)
    return bool(cutoff and started_at and started_at < cutoff)


def erase_copies(*, workspace: Workspace, call_ids: Collection[UUID]) -> None:
    """Call before the calls go, holding the workspace's cohorts alone, which keeps out whoever makes copies."""
    calls = Call.objects.filter(workspace=workspace, pk__in=call_ids).values_list("external_id", "started_at")
    starts = {call_key(external_id): started_at for external_id, started_at in calls}
    Arrival.objects.filter(workspace=workspace, call_keys__overlap=list(starts)).delete()
    StagedCall.objects.filter(workspace=workspace, key__in=starts).delete()
    # An expired call needs no mark: its date keeps it out.
    if marks := [DeletedCall(workspace=workspace, key=key) for key in starts if not is_expired(workspace, starts[key])]:
        DeletedCall.objects.bulk_create(
            marks, update_conflicts=True, unique_fields=["workspace", "key"], update_fields=["deleted_at"]
        )
        for upload in Upload.objects.filter(workspace=workspace, stage=Stage.QUESTION).select_for_update(no_key=True):
            upload.close(Stage.FAILED, UNREAD_FILE)


def expire_copies(workspace: Workspace) -> None:
    """What never became a call is kept no longer than a call would be."""
    if cutoff := kept_since(workspace):
        Arrival.objects.filter(workspace=workspace, received_at__lt=cutoff).delete()
        RejectedRow.objects.filter(upload__workspace=workspace, upload__created_at__lt=cutoff).delete()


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
    return [call for call in calls if call.external_id not in deleted and not is_expired(workspace, call.started_at)]
