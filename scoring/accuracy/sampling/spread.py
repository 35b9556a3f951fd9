"""How a cohort's sample spreads over hours, weekdays and end reasons, against all the calls that match."""

import calendar
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from django.db.models import Avg, Count, F, QuerySet, Value
from django.db.models.functions import ExtractHour, ExtractIsoWeekDay
from django.utils import timezone

from billing.models import Plan, UsageEntry
from cohorts.eligibility import SkipReason
from cohorts.models import Cohort
from scoring.accuracy.sampling.reach import WINDOW, Reach, days_between
from scoring.models import Result, Skip
from scoring.results.facets import Facet
from scoring.results.periods import QUARTER_HOUR, Period
from scoring.results.random_order import in_random_share
from scoring.results.rollups import added, totals
from scoring.statistics.detection import Slice, slices
from scoring.statistics.samples import Sample

LEFT_OUT = (SkipReason.NOT_SAMPLED, SkipReason.WEEKLY_MAX, SkipReason.SPEND_LIMIT)
CALLS_READ = 10_000
CHARGES_READ = 200
HOURS_A_BLOCK = 3
END_REASONS_SHOWN = 7
BLOCKS = [f"{hour:02}:00 to {hour + HOURS_A_BLOCK:02}:00" for hour in range(0, 24, HOURS_A_BLOCK)]


class Group(NamedTuple):
    """Calls that are alike. `read` of them were looked at, and they stand for `calls`."""

    hour: int
    weekday: int
    ending: str
    chance: float
    read: int
    calls: float


@dataclass(frozen=True)
class Spread:
    title: str
    slices: list[Slice]

    @property
    def skewed(self) -> bool:
        return any(each.skewed for each in self.slices)


@dataclass(frozen=True)
class Sampling:
    """Over the WINDOW that ends with the newest matching call."""

    matching: int
    sampled: int
    over_limits: int
    last_call: datetime
    reach: Reach
    spreads: list[Spread]

    @property
    def skewed(self) -> list[str]:
        return [spread.title.lower() for spread in self.spreads if spread.skewed]


def sampling_of(cohort: Cohort, zone: tzinfo) -> Sampling | None:
    """None when no call that matches was left out."""
    results = Result.objects.filter(cohort=cohort)
    skips = [Skip.objects.filter(cohort=cohort, reason=reason) for reason in LEFT_OUT]
    first, last = _span([results, *skips])
    if first is None or last is None:
        return None
    window = Period(last - WINDOW, last + QUARTER_HOUR)
    found = totals(cohort, [Facet.SCORED, Facet.STATUS, Facet.SKIP], window)
    sampled = found.get(Facet.SCORED).calls + added(found.of(Facet.STATUS).values()).calls
    left_out = [found.get(Facet.SKIP, reason).calls for reason in LEFT_OUT]
    if not any(left_out):
        return None
    inside = _groups(results, sampled, window, zone, F("chance"))
    outside = [
        group
        for rows, count in zip(skips, left_out, strict=True)
        for group in _groups(rows, count, window, zone, Value(0.0))
    ]
    matching = sampled + sum(left_out)
    reach = Reach.of(
        cohort,
        calls_a_day=matching / days_between(first, last),
        seconds=_mean_seconds(cohort),
        price=Plan.of(cohort.workspace).price,
    )
    return Sampling(matching, sampled, sum(left_out[1:]), last, reach, _spreads(inside, outside))


def _span(sets: Iterable[QuerySet[Any]]) -> tuple[datetime | None, datetime | None]:
    times = [rows.filter(call_time__lte=timezone.now()).values_list("call_time", flat=True) for rows in sets]
    ends = [end for each in times for order in ("call_time", "-call_time") if (end := each.order_by(order).first())]
    return min(ends, default=None), max(ends, default=None)


def _groups(rows: QuerySet[Any], count: int, window: Period, zone: tzinfo, chance: Any) -> list[Group]:
    """Reads about CALLS_READ at most, chosen at random."""
    if not count:
        return []
    share = min(1, CALLS_READ / count)
    chosen = rows.filter(window.contains("call_time"))
    if share < 1:
        chosen = chosen.filter(in_random_share(share))
    times = ExtractHour("call_time", tzinfo=zone), ExtractIsoWeekDay("call_time", tzinfo=zone)
    grouped = chosen.values_list(*times, "call__disconnection_reason", chance).annotate(Count("id"))
    return [Group(*row, row[-1] / share) for row in grouped]  # type: ignore[call-arg]


def _spreads(inside: list[Group], outside: list[Group]) -> list[Spread]:
    """The sample is weighted as the rates are, so a week of full sampling is no skew."""

    def spread(title: str, names: Iterable[str], name_of: Callable[[Group], str]) -> Spread:
        calls = dict.fromkeys(names, 0.0)
        sample: dict[str, Sample] = defaultdict(Sample)
        for group in inside + outside:
            calls[name_of(group)] += group.calls
        for group in inside:
            sample[name_of(group)] += Sample.of(1, count=group.read, weight=1 / group.chance)
        return Spread(title, slices({name: count for name, count in calls.items() if count}, sample))

    endings: dict[str, float] = defaultdict(float)
    for group in inside + outside:
        endings[group.ending] += group.calls
    common = {
        name: name or "Not stated" for name in sorted(endings, key=lambda name: -endings[name])[:END_REASONS_SHOWN]
    }
    return [
        spread("Time of day", BLOCKS, lambda group: BLOCKS[group.hour // HOURS_A_BLOCK]),
        spread("Weekday", calendar.day_name, lambda group: calendar.day_name[group.weekday - 1]),
        spread("End reason", [*common.values(), "Others"], lambda group: common.get(group.ending, "Others")),
    ]


def _mean_seconds(cohort: Cohort) -> float:
    latest = Result.objects.filter(cohort=cohort).scored().order_by("-scored_at").values("pk")[:CHARGES_READ]
    return float(UsageEntry.objects.filter(result_id__in=latest).aggregate(mean=Avg("seconds"))["mean"] or 0)
