"""The way in for every call: store it and match it against each cohort, in one transaction."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from pydantic import BaseModel

from cohorts.calls.models import Call
from cohorts.calls.platforms.sources import detect_source, read_payload
from cohorts.calls.store import Stored, store_calls
from cohorts.calls.transcript import InvalidCall, Transcript
from cohorts.changes import MATCHING_FIELDS
from cohorts.eligibility import CallFacts
from cohorts.models import Cohort
from cohorts.save import hold_cohorts, start_backfill
from qaproject.workspaces.models import Workspace
from scoring.intake.deleted_calls import is_expired, too_old
from scoring.models import Result
from scoring.pipeline import queue
from scoring.pipeline.admission import Admission, is_live
from scoring.pipeline.models import Priority
from scoring.results.history import follow_resent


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
    changed = {call.pk: CallFacts.of(call) for call in stored.updated}
    new = [CallFacts.of(call) for call in stored.created if call.pk not in changed]
    if not (new or changed):
        return stored
    cohorts = list(cohorts_to_match(workspace))
    # No backfill can see a new call yet, so only a weekly maximum makes its senders wait for each other.
    if contended := [cohort.pk for cohort in cohorts if changed or cohort.weekly_max is not None]:
        locked(Cohort.objects.filter(pk__in=contended).only("pk").order_by("pk"))
    _requeue(list(changed.values()))
    follow_resent(stored.updated)
    admission = Admission(cohorts, arriving=not history)
    admission.admit(list(changed.values()))
    admission.admit(new, are_new=True)
    if not history:
        admission.fill_weeks()
    return stored


@transaction.atomic
def finish_history(*, workspace: Workspace) -> None:
    """Fills capped weeks by lowest draw, where batch after batch would have favoured the start of the file.

    A version is also only known to be a release once an earlier one has arrived, which may be later in the file.
    """
    for cohort in locked(cohorts_to_match(workspace)):
        if cohort.weekly_max is not None or cohort.boost_new_versions:
            start_backfill(cohort)


def cohorts_to_match(workspace: Workspace) -> QuerySet[Cohort]:
    return workspace.cohort_set.only("workspace", "sample_key", "boost_since", *MATCHING_FIELDS).order_by("pk")


def locked(cohorts: QuerySet[Cohort]) -> list[Cohort]:
    return list(cohorts.select_for_update(no_key=True))


def _requeue(changed: list[CallFacts]) -> None:
    """A changed call is judged again. While its request is the same, the stored reply is reused."""
    if not changed:
        return
    live = [call.id for call in changed if is_live(call)]
    results = Result.objects.filter(call__in=[call.id for call in changed])
    queue.enqueue(results, Priority.RESCORE)
    queue.enqueue(results.filter(call__in=live), Priority.LIVE)
    results.update(call_time=Subquery(Call.objects.filter(pk=OuterRef("call")).values("started_at")))
