"""Importing the rows of a file, a batch at a time, in flat memory."""

from collections.abc import Callable, Iterable

from cohorts.calls.files.reading import Row
from cohorts.calls.transcript import Transcript
from qaproject.workspaces.models import Workspace
from scoring.pipeline.receiving import Receipt, finish_history, receive_calls

BATCH_CALLS = 500
BATCH_TURNS = 20_000


def import_rows(
    *, workspace: Workspace, rows: Iterable[Row], on_rejected: Callable[[Row], None], receipt: Receipt
) -> None:
    """Counts into `receipt` as it goes. If the file breaks off, the calls before that point are kept."""
    batch: list[Transcript] = []
    turns = 0
    try:
        for row in rows:
            if row.error:
                on_rejected(row)
            elif row.call is None:
                receipt.ignored += 1
            else:
                batch.append(row.call)
                turns += len(row.call.turns)
            if len(batch) >= BATCH_CALLS or turns >= BATCH_TURNS:
                full, batch, turns = batch, [], 0
                receipt.add(receive_calls(workspace=workspace, transcripts=full, history=True))
    finally:
        receipt.add(receive_calls(workspace=workspace, transcripts=batch, history=True))
        finish_history(workspace=workspace)
