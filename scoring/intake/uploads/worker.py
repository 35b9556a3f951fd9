"""What a worker does for an upload that is due: read it, import a batch of it, or clear it away."""

import logging
from datetime import timedelta
from itertools import accumulate
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from cohorts.save import hold_cohorts
from scoring.intake.deleted_calls import is_expired
from scoring.intake.file_import import BATCH_BYTES, BATCH_CALLS
from scoring.intake.ingest import finish_history, receive_calls
from scoring.intake.uploads.models import Stage, Upload
from scoring.intake.uploads.staging import Staging
from scoring.intake.uploads.stored_file import UploadGone

TASK = "scoring.intake.uploads.tasks.run_imports"
MAX_ATTEMPTS = 3
RETRY_AFTER = timedelta(seconds=30)
GAVE_UP = "An internal error stopped the import. The operator's log has its trace. Uploading the file again is safe."
logger = logging.getLogger(__name__)


def work_on_next() -> bool:
    """Returns whether any upload was due."""
    upload = _claim()
    if upload is None:
        return False
    try:
        if upload.stage == Stage.READING and upload.attempts <= MAX_ATTEMPTS:
            Staging(upload).run()
        else:
            _step(upload)
    except UploadGone:
        pass
    except Exception:
        logger.exception("Upload %s could not be imported.", upload.pk)
        Upload.objects.filter(pk=upload.pk, lease=upload.lease).update(due_at=timezone.now() + RETRY_AFTER)
    return True


def stop(upload: Upload, stage: Stage, error: str = "") -> None:
    """Call with the upload locked."""
    if upload.stage == Stage.IMPORTING:
        finish_history(workspace=upload.workspace)
    upload.close(stage, error)


@transaction.atomic
def _claim() -> Upload | None:
    now = timezone.now()
    due = Upload.objects.filter(due_at__lte=now).order_by("due_at").select_related("workspace")
    if upload := due.select_for_update(skip_locked=True, of=["self"]).first():
        upload.lease, upload.due_at = uuid4(), now + timedelta(seconds=settings.LEASE_SECONDS)
        upload.attempts += 1
        upload.save(update_fields=["lease", "due_at", "attempts"])
    return upload


@transaction.atomic
def _step(upload: Upload) -> None:
    hold_cohorts(upload.workspace, changing=False)
    if not Upload.objects.filter(pk=upload.pk, lease=upload.lease).select_for_update().exists():
        raise UploadGone
    if not upload.is_open:
        upload.rejected_rows.all().delete()
        Upload.objects.filter(pk=upload.pk).update(due_at=None, lease=None)
    elif not upload.is_busy:
        stop(upload, Stage.CANCELLED, "It waited too long, so the file was deleted. Upload it again.")
    elif upload.attempts > MAX_ATTEMPTS:
        stop(upload, Stage.FAILED, GAVE_UP)
    else:
        _import_batch(upload)


def _import_batch(upload: Upload) -> None:
    """Staged calls go in the transaction that stores them, so an import resumes exactly where it stopped."""
    workspace, waiting = upload.workspace, upload.staged_calls.order_by("position")
    sizes = list(waiting.values_list("position", "size")[:BATCH_CALLS])
    if not sizes:
        stop(upload, Stage.DONE)
        return
    fitting = sum(total <= BATCH_BYTES for total in accumulate(size for _, size in sizes))
    batch = waiting.filter(position__range=(sizes[0][0], sizes[max(fitting, 1) - 1][0]))
    calls = [staged.call for staged in batch]
    current = [call for call in calls if not is_expired(workspace, call.started_at)]
    stored = receive_calls(workspace=workspace, transcripts=current, history=True)
    batch.delete()
    upload.ignored += len(calls) - len(current)
    upload.created += len(stored.created)
    upload.updated += len(stored.updated)
    upload.unchanged += stored.unchanged
    upload.move_to(Stage.IMPORTING)
