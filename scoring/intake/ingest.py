"""The way in for every call: store it and match it against each cohort, in one transaction."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, Subquery
from pydantic import BaseModel

from cohorts.calls.models import Call
from cohorts.calls.platforms.sources import detect_source, read_payload
from cohorts.calls.store import Stored, masked, store_calls
from cohorts.calls.transcript import InvalidCall, Transcript, read_call
from cohorts.eligibility import CallFacts
from cohorts.models import Cohort
from cohorts.save import hold_cohorts, start_backfill
from qaproject.workspaces.models import Workspace
from scoring.intake.deleted_calls import is_expired, too_old
from scoring.models import Priority, Result
from scoring.pipeline import queue
from scoring.pipeline.admission import Admission, is_live
from scoring.pipeline.reassessment import reassess_call
from scoring.results.history import follow_resent
from scoring.results.locks import lock_call


class Rejection(BaseModel):
    index: int
    errors: dict[str, list[str]]


class Receipt(BaseModel):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    ignored: int = 0
    rejected: list[Rejection] = []

    def add(self, stored: Stored) -> None:
        self.created += len(stored.created)
        self.updated += len(stored.updated)
        self.unchanged += stored.unchanged


def receive_payloads(*, workspace: Workspace, payloads: Iterable[object], source: str | None) -> Receipt:
    """Bad payloads are reported and do not stop the good ones."""
    receipt, transcripts = Receipt(), []
    for index, payload in enumerate(payloads):
        try:
            transcript = read_payload(payload, source or detect_source(payload))
        except InvalidCall as error:
            receipt.rejected.append(Rejection(index=index, errors=error.errors))
            continue
        if transcript is None:
            receipt.ignored += 1
        elif is_expired(workspace, transcript.started_at):
            receipt.rejected.append(Rejection(index=index, errors={"started_at": [too_old(workspace)]}))
        else:
            transcripts.append(transcript)
    receipt.add(receive_calls(workspace=workspace, transcripts=transcripts))
    return receipt


@transaction.atomic
def receive_calls(*, workspace: Workspace, transcripts: Sequence[Transcript], history: bool = False) -> Stored:
    """With `history`, more batches follow, so weekly maximums are left for `finish_history` to fill."""
    hold_cohorts(workspace, changing=False)
    stored = store_calls(workspace=workspace, transcripts=transcripts)
    calls = {call.pk: CallFacts.of(call) for call in stored.created + stored.updated}
    changed = {call.pk: calls[call.pk] for call in stored.updated}
    if calls:
        cohorts = _locked_cohorts(workspace)
        _requeue(list(changed.values()))
        follow_resent(stored.updated)
        _admit(cohorts, list(calls.values()), history=history)
    return stored


@transaction.atomic
def finish_history(*, workspace: Workspace) -> None:
    """Fills capped weeks by lowest draw, where batch after batch would have favoured the start of the file.

    A version is also only known to be a release once an earlier one has arrived, which may be later in the file.
    """
    for cohort in _locked_cohorts(workspace):
        if cohort.weekly_max is not None or cohort.boost_new_versions:
            start_backfill(cohort)


@transaction.atomic
def add_facts(*, call: Call, extracted: Mapping[str, Any]) -> Call:
    """Merges late facts into the call, then updates its verdicts and matching without asking an LLM."""
    workspace = call.workspace
    call = lock_call(call)
    late = masked(workspace, read_call({"external_id": call.external_id, "turns": [], "extracted": extracted}))
    call.extracted |= late.extracted
    call.save(update_fields=["extracted"])
    cohorts = _locked_cohorts(workspace)
    # First, because it locks all of the call's results in one order. Admission takes them cohort by cohort.
    reassess_call(call)
    _admit(cohorts, [CallFacts.of(call)], history=False)
    return call


def _locked_cohorts(workspace: Workspace) -> list[Cohort]:
    return list(workspace.cohort_set.order_by("pk").select_for_update(no_key=True))


def _admit(cohorts: list[Cohort], calls: list[CallFacts], *, history: bool) -> None:
    for cohort in cohorts:
        admission = Admission(cohort, arriving=not history)
        admission.admit(calls)
        if not history:
            admission.fill_weeks(admission.weeks_of(calls))


def _requeue(changed: list[CallFacts]) -> None:
    """A changed call is judged again. While its request is the same, the stored reply is reused."""
    if not changed:
        return
    live = [call.id for call in changed if is_live(call)]
    results = Result.objects.filter(call__in=[call.id for call in changed])
    queue.enqueue(results, Priority.RESCORE)
    queue.enqueue(results.filter(call__in=live), Priority.LIVE)
    results.update(call_time=Subquery(Call.objects.filter(pk=OuterRef("call")).values("started_at")))
