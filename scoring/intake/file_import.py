"""Importing the rows of a file, a batch at a time, in flat memory."""

from collections.abc import Callable, Iterable, Iterator

from cohorts.calls.files.reader import Row
from cohorts.calls.transcript import Transcript
from qaproject.workspaces.models import Workspace
from scoring.intake.deleted_calls import is_expired
from scoring.intake.ingest import Receipt, finish_history, receive_calls

BATCH_CALLS = 200
BATCH_BYTES = 2**20


def within_retention(workspace: Workspace, rows: Iterable[Row]) -> Iterator[Row]:
    """An expired call would be scored and billed, and then deleted within the hour."""
    too_old = f"The call is older than the workspace's retention of {workspace.retention_days} days."
    for row in rows:
        yield Row(row.line, error=too_old) if row.call and is_expired(workspace, row.call.started_at) else row


def import_rows(
    *, workspace: Workspace, rows: Iterable[Row], on_rejected: Callable[[Row], None], receipt: Receipt
) -> None:
    """Counts into `receipt` as it goes. If the file breaks off, the calls before that point are kept."""
    batch: list[Transcript] = []
    size = 0
    try:
        for row in within_retention(workspace, rows):
            if row.error:
                on_rejected(row)
            elif row.call is None:
                receipt.ignored += 1
            else:
                batch.append(row.call)
                size += len(row.call.model_dump_json(exclude_defaults=True))
            if len(batch) >= BATCH_CALLS or size >= BATCH_BYTES:
                full, batch, size = batch, [], 0
                receipt.add(receive_calls(workspace=workspace, transcripts=full, history=True))
    finally:
        receipt.add(receive_calls(workspace=workspace, transcripts=batch, history=True))
        finish_history(workspace=workspace)
