"""Encoding a cohort's calls once, for the learner and for the pool of calls that the Teach page asks about."""

import hashlib
import io
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from random import SystemRandom
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.models import Cohort
from cohorts.save import hold_cohorts
from qaproject.celery import wake
from qaproject.common import leases
from scoring.accuracy.audits.models import Audit
from scoring.accuracy.teaching.examples import examples_of, teachable
from scoring.accuracy.teaching.models import Encoding, Preparation
from scoring.judge.embedding import ModelUnavailable
from scoring.judge.evidence import Evidence
from scoring.judge.offline.features import Features, encode, pieces_of
from scoring.models import SHUFFLED, Result
from scoring.pipeline.judges import sentence_model
from scoring.pipeline.taught.current import encoder
from scoring.results.corrected_turns import corrections_of
from scoring.results.random_order import from_random_place

# The pool is measured in pieces, so that a question takes as long to choose among long calls as among short ones.
POOL_PIECES, REFILL_PIECES, FEWEST_IN_POOL = 4000, 1200, 30
CALLS_AT_ONCE = 10
random = SystemRandom()


@dataclass(frozen=True)
class Encoded:
    call: Call
    evidence: Evidence
    features: Features


def audited(column: str) -> Exists:
    return Exists(Audit.objects.filter(result=OuterRef(column)))


def encodings_of(cohort: Cohort) -> QuerySet[Encoding]:
    return Encoding.objects.filter(cohort=cohort, encoder=encoder())


def stored_features(encodings: QuerySet[Encoding]) -> dict[UUID, Features]:
    return {result: _features(records) for result, records in encodings.values_list("result", "records")}


def encode_results(
    cohort: Cohort, ids: Collection[UUID], *, in_pool: bool = False, going_on: Callable[[], None] = lambda: None
) -> dict[UUID, Encoded]:
    """Only calls whose words are new are embedded. Deleted results are left out. Raises ModelUnavailable."""
    found: dict[UUID, Encoded] = {}
    left = iter(ids)
    while chunk := list(islice(left, CALLS_AT_ONCE)):
        found |= dict(_encode(cohort, chunk, in_pool=in_pool))
        going_on()
    return found


def _encode(cohort: Cohort, ids: list[UUID], *, in_pool: bool) -> Iterator[tuple[UUID, Encoded]]:
    results = Result.objects.filter(cohort=cohort, pk__in=ids).select_related("call")
    calls = {result.pk: result.call for result in results.defer("call__words", "call__search")}
    stored = {row.result_id: row for row in encodings_of(cohort).filter(result__in=calls)}
    corrections, new = corrections_of(calls.values()), []
    for result_id, call in calls.items():
        evidence = Evidence(
            call.transcript, corrections[call.pk], context=cohort.rubric.context, zone=cohort.workspace.zone
        )
        pieces = pieces_of(evidence)
        digest = hashlib.sha256(repr(pieces).encode(errors="replace")).hexdigest()[:16]
        row = stored.get(result_id) or Encoding(
            workspace_id=cohort.workspace_id, cohort=cohort, result_id=result_id, encoder=encoder()
        )
        if row.digest != digest or in_pool > row.in_pool:
            if row.digest != digest:
                np.save(file := io.BytesIO(), encode(pieces, sentence_model()))
                row.digest, row.pieces, row.records = digest, len(pieces), file.getvalue()
            row.in_pool |= in_pool
            new.append(row)
        yield result_id, Encoded(call, evidence, _features(row.records))
    if new:
        _store(cohort, new)


@transaction.atomic
def _store(cohort: Cohort, rows: list[Encoding]) -> None:
    hold_cohorts(cohort.workspace, changing=False)
    present = set(Result.objects.filter(pk__in=[row.result_id for row in rows]).values_list("pk", flat=True))
    Encoding.objects.bulk_create(
        sorted((row for row in rows if row.result_id in present), key=lambda row: row.result_id),
        update_conflicts=True,
        unique_fields=["result"],
        update_fields=["encoder", "digest", "pieces", "records", "in_pool"],
    )


def _features(records: bytes | memoryview) -> Features:
    return Features(np.load(io.BytesIO(records)))


def unpooled(cohort: Cohort) -> QuerySet[Result]:
    """The results that the pool could still take, in an order that has nothing to do with their content."""
    pooled = Exists(encodings_of(cohort).filter(result=OuterRef("pk"), in_pool=True))
    return Result.objects.scored().filter(~pooled, ~audited("pk"), cohort=cohort).order_by(SHUFFLED)


@transaction.atomic
def prepare(cohort: Cohort, *, key: str, pieces: int) -> None:
    """Has a worker encode the calls that have verdicts on a criterion, and add so many pieces to the pool."""
    start = {"key": key, "wanted": pieces, "due_at": timezone.now(), "tries": 0, "error": ""}
    _, is_new = Preparation.objects.get_or_create(workspace_id=cohort.workspace_id, cohort=cohort, defaults=start)
    if is_new or Preparation.objects.filter(cohort=cohort, due_at=None).update(**start):
        wake("scoring.accuracy.teaching.tasks.prepare_calls")


def prepare_some() -> bool:
    rows = Preparation.objects.filter(cohort__deleting=False).select_related("cohort__workspace")
    return leases.work_on_next(rows, _prepare)


def _prepare(request: Preparation) -> None:
    """One step: the calls with verdicts, or else a few more for the pool."""
    cohort = request.cohort
    examples = examples_of(cohort, teachable(cohort))
    missing = {each.result_id for each in examples.get(request.key, ())}
    missing.difference_update(encodings_of(cohort).values_list("result", flat=True))
    candidates = unpooled(cohort).values_list("pk", flat=True)
    drawn = from_random_place(candidates, CALLS_AT_ONCE, random) if request.wanted > 0 and not missing else []
    try:
        encode_results(cohort, sorted(missing)[: 4 * CALLS_AT_ONCE], going_on=request.renew)
        added = encode_results(cohort, drawn, in_pool=True)
    except ModelUnavailable as error:
        raise leases.Setback(str(error), final=True) from error
    # However long its calls are, a full pool has FEWEST_IN_POOL of them.
    request.wanted -= sum(_room(len(each.features.turns)) for each in added.values())
    with request.holding():
        if missing or (drawn and request.wanted > 0):
            request.release(due_in=timedelta())
        else:
            _trim(cohort, {each.result_id for own in examples.values() for each in own})
            request.release()


def _room(pieces: int) -> int:
    return min(max(pieces, 10), POOL_PIECES // FEWEST_IN_POOL)


def _trim(cohort: Cohort, examples: set[UUID]) -> None:
    """The calls that have been in the pool longest make way. Only those that teach are kept outside it."""
    room, kept = POOL_PIECES, set()
    pool = encodings_of(cohort).filter(~audited("result"), in_pool=True).order_by("-pk")
    for result_id, pieces in pool.values_list("result", "pieces"):
        if room > 0 or result_id in examples:
            kept.add(result_id)
            room -= 0 if result_id in examples else _room(pieces)
    Encoding.objects.filter(cohort=cohort).exclude(result__in=kept | examples).delete()
