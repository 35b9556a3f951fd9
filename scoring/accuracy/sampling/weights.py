"""Lowering the chance of results whose week a limit cut short, so that they also stand for the calls left out."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from django.core.cache import cache
from django.db import transaction
from django.db.models import F, Value
from django.db.models.functions import Least

from cohorts.eligibility import SkipReason, week_of, week_range
from cohorts.models import Cohort
from cohorts.releases import boost_periods
from scoring.models import Result
from scoring.results.facets import Facet
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.rollups import result_count, totals

LIMITS = (SkipReason.WEEKLY_MAX, SkipReason.SPEND_LIMIT)
# A full week's share falls with every call that arrives. Its results are rewritten only once it has moved this much.
TOLERANCE = 0.02
CHUNK = 1000


class Intake(NamedTuple):
    """Of the calls that were sampled, those that have a result and those that a limit left out."""

    taken: int
    left_out: int


def reweigh(cohort: Cohort) -> None:
    whole, results = _intake(cohort, ALL_HISTORY), Result.objects.filter(cohort=cohort)
    if not whole.left_out and not results.filter(kept_share__lt=1).exists():
        return
    # Only saves work: without it, every stretch is looked at again.
    seen: dict[Period, Intake] = cache.get(key := f"intake:{cohort.pk}", {})
    if seen.get(ALL_HISTORY) == whole:
        return
    intakes = {stretch: _intake(cohort, stretch) for stretch in _stretches(cohort)}
    for stretch, intake in intakes.items():
        if intake != seen.get(stretch):
            _set_share(cohort, stretch, intake.taken / sum(intake) if intake.taken else 1)
    cache.set(key, intakes | {ALL_HISTORY: whole}, timeout=24 * 3600)


def _intake(cohort: Cohort, period: Period) -> Intake:
    skips = totals(cohort, [Facet.SKIP], period)
    return Intake(result_count(cohort, period), sum(skips.get(Facet.SKIP, reason).calls for reason in LIMITS))


def _stretches(cohort: Cohort) -> Iterator[Period]:
    """The weeks that have results, split where the sample rate changed for a release."""
    zone, reached, rate_changes = cohort.workspace.zone, ALL_HISTORY.start, list(chain(*boost_periods(cohort)))
    times = Result.objects.filter(cohort=cohort).order_by("call_time").values_list("call_time", flat=True)
    while first := times.filter(call_time__gte=reached).first():
        edges = [*week_range(week_of(first, zone), zone), *rate_changes]
        reached = min(edge for edge in edges if edge > first)
        yield Period(max(edge for edge in edges if edge <= first), reached)


def _set_share(cohort: Cohort, stretch: Period, share: float) -> None:
    close = (share * (1 - TOLERANCE), share * (1 + TOLERANCE)) if share < 1 else (1, 1)
    stale = Result.objects.filter(stretch.contains("call_time"), cohort=cohort).exclude(kept_share__range=close)
    ids = stale.values_list("pk", flat=True).iterator(CHUNK)
    while chunk := list(islice(ids, CHUNK)):
        with transaction.atomic():
            Result.objects.filter(pk__in=Result.objects.filter(pk__in=chunk).locked()).update(
                chance=Least(F("chance") / F("kept_share") * share, Value(1.0)), kept_share=share
            )
