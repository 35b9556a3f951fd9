"""Removing what an upload holds of a call when that is deleted, or would have expired."""

from collections.abc import Collection

from django.dispatch import receiver

from cohorts.calls.models import Call
from qaproject.workspaces.models import Workspace
from scoring.intake.deleted_calls import call_key, is_expired, kept_since
from scoring.intake.uploads.models import RejectedRow, Stage, StagedCall, Upload
from scoring.results.signals import calls_deleting

WAITING = (Stage.QUESTION, Stage.READY)
UNREAD_FILE = "A call was deleted while this file waited, and the file may have held it. Upload the file again."


@receiver(calls_deleting)
def erase_staged_calls(*, workspace: Workspace, calls: Collection[Call], **_: object) -> None:
    StagedCall.objects.filter(workspace=workspace, key__in=[call_key(call.external_id) for call in calls]).delete()
    if not all(is_expired(workspace, call.started_at) for call in calls):
        for upload in Upload.objects.filter(workspace=workspace, stage__in=WAITING).select_for_update(no_key=True):
            drop_file(upload)


def drop_file(upload: Upload) -> None:
    """The file may hold a call that was deleted. Calls that are ready can still be imported without it."""
    if upload.stage == Stage.READY:
        upload.forget_file()
        upload.save(update_fields=["survey_json"])
    else:
        upload.close(Stage.FAILED, UNREAD_FILE)


def expire_rejected_rows(workspace: Workspace) -> None:
    if cutoff := kept_since(workspace):
        RejectedRow.objects.filter(upload__workspace=workspace, upload__created_at__lt=cutoff).delete()
