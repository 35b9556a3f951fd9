"""Importing the calls of a file, a batch at a time, in flat memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from django.db import transaction
from django.utils.crypto import salted_hmac

from cohorts.calls.files.rows import Row, quoted
from cohorts.calls.files.shelf import BATCH_BYTES, BATCH_CALLS
from cohorts.calls.models import Call
from cohorts.calls.store import Stored, other_calls
from cohorts.calls.transcript import Transcript
from cohorts.save import hold_cohorts
from qaproject.common import locks
from qaproject.workspaces.models import Workspace
from scoring.intake.deleted_calls import is_expired, too_old
from scoring.intake.ingest import receive_calls
from scoring.intake.models import CallAlias
from scoring.results.deletion import delete_calls


def within_retention(workspace: Workspace, rows: Iterable[Row]) -> Iterator[Row]:
    cause = too_old(workspace)
    for row in rows:
        yield replace(row, call=None, error=cause) if row.call and is_expired(workspace, row.call.started_at) else row


@dataclass(frozen=True)
class WorkspaceCalls:
    """What the reading of a file needs to know of the calls that are stored."""

    workspace: Workspace

    def taken_ids(self, calls: Sequence[Transcript]) -> list[bool]:
        """An expired call is rejected anyway, so it raises no question."""
        others = zip(calls, other_calls(self.workspace, calls), strict=True)
        return [other is not None and not is_expired(self.workspace, call.started_at) for call, other in others]

    def ids_by_alias(self, aliases: Sequence[str]) -> dict[str, str]:
        by_key = {_alias_key(alias): alias for alias in aliases}
        found = CallAlias.objects.filter(workspace=self.workspace, key__in=by_key)
        return {by_key[key]: external_id for key, external_id in found.values_list("key", "call__external_id")}


def batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += len(row.call.model_dump_json(exclude_defaults=True)) if row.call else 0
        if len(batch) >= BATCH_CALLS or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@transaction.atomic
def import_batch(
    *, workspace: Workspace, rows: Sequence[Row], replacing: bool, on_rejected: Callable[[Row], None]
) -> Stored:
    """The ids are checked once more, since another import may have taken one after this file was read.

    A call that is replaced is deleted first: its results and corrections are not those of the new call.
    """
    hold_cohorts(workspace, changing=replacing)
    locks.hold(f"imports:{workspace.pk}")
    calls = [row.call for row in rows if row.call]
    others = other_calls(workspace, calls)
    if replacing and any(others):
        delete_calls(workspace=workspace, call_ids=[other.pk for other in others if other])
    elif any(others):
        for row, call in compress(zip((row for row in rows if row.call), calls, strict=True), others):
            cause = f"A different call has taken the id {quoted(call.external_id)}. Import the file again to keep both."
            on_rejected(replace(row, call=None, error=cause))
        calls = [call for call, other in zip(calls, others, strict=True) if other is None]
    stored = receive_calls(workspace=workspace, transcripts=calls, history=True)
    accepted = {id(call) for call in calls}
    _keep_aliases(workspace, [row for row in rows if id(row.call) in accepted])
    return stored


def _keep_aliases(workspace: Workspace, rows: Sequence[Row]) -> None:
    named = {_alias_key(alias): row.call.external_id for row in rows if row.call for alias in row.aliases}
    if not named:
        return
    ids = dict(
        Call.objects.filter(workspace=workspace, external_id__in=named.values()).values_list("external_id", "pk")
    )
    CallAlias.objects.bulk_create(
        [CallAlias(workspace=workspace, key=key, call_id=ids[external_id]) for key, external_id in named.items()],
        update_conflicts=True,
        unique_fields=["workspace", "key"],
        update_fields=["call"],
    )


def _alias_key(alias: str) -> str:
    return salted_hmac("call alias", alias, algorithm="sha256").hexdigest()
