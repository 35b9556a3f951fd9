"""What a worker does for an upload that is due: read it, import a batch of it, or clear it away."""

from itertools import accumulate

from cohorts.calls.files.rows import Row
from cohorts.calls.files.shelf import BATCH_BYTES, BATCH_CALLS
from qaproject.common import leases
from scoring.intake.deleted_calls import is_expired
from scoring.intake.file_import import import_batch
from scoring.intake.ingest import finish_history
from scoring.intake.uploads.models import Stage, Upload
from scoring.intake.uploads.staging import Staging

TASK = "scoring.intake.uploads.tasks.run_imports"
GAVE_UP = "An internal error stopped the import. The operator's log has its trace. Uploading the file again is safe."


def work_on_next() -> bool:
    """Returns whether any upload was due."""
    return leases.work_on_next(Upload.objects.select_related("workspace"), _work, on_failure=_note_failure)


def stop(upload: Upload, stage: Stage, error: str = "") -> None:
    """Call with the upload locked."""
    if upload.stage == Stage.IMPORTING:
        finish_history(workspace=upload.workspace)
    upload.close(stage, error)


def _work(upload: Upload) -> None:
    if upload.stage == Stage.READING:
        Staging(upload).run()
        return
    with upload.holding():
        if not upload.is_open:
            upload.rejected_rows.all().delete()
            upload.release()
        elif upload.is_busy:
            _import_batch(upload)
        else:
            stop(upload, Stage.CANCELLED, "It waited too long, so the file was deleted. Upload it again.")


def _note_failure(upload: Upload, _: leases.Setback) -> None:
    if upload.due_at is None and upload.is_open:
        stop(upload, Stage.FAILED, GAVE_UP)


def _import_batch(upload: Upload) -> None:
    """Staged calls go in the transaction that stores them, so an import resumes exactly where it stopped."""
    workspace, waiting = upload.workspace, upload.staged_calls.order_by("position")
    sizes = list(waiting.values_list("position", "size")[:BATCH_CALLS])
    if not sizes:
        stop(upload, Stage.DONE)
        return
    fitting = sum(total <= BATCH_BYTES for total in accumulate(size for _, size in sizes))
    batch = waiting.filter(position__range=(sizes[0][0], sizes[max(fitting, 1) - 1][0]))
    rows = [Row(staged.line, staged.call, aliases=tuple(staged.aliases.split())) for staged in batch]
    current = [row for row in rows if row.call and not is_expired(workspace, row.call.started_at)]
    batch.delete()
    stored = import_batch(
        workspace=workspace,
        rows=current,
        replacing=upload.mapping.replace,
        on_rejected=lambda row: upload.reject([row]),
    )
    upload.ignored += len(rows) - len(current)
    upload.created += len(stored.created)
    upload.updated += len(stored.updated)
    upload.unchanged += stored.unchanged
    upload.move_to(Stage.IMPORTING)
