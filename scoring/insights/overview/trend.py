"""The overview's chart: a point a day, and a mark where the rubric, the judge or an agent changed."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import zip_longest
from typing import Any

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.text import Truncator

from cohorts.models import Cohort
from cohorts.releases import releases_of
from scoring.insights.overview.figures import Day
from scoring.models import Result
from scoring.results.periods import Period

MARKS_OF_A_KIND = 12
# A point of a line takes in the days around it until it rests on STEADY_CALLS. It needs FEWEST_CALLS to be drawn.
STEADY_CALLS, FEWEST_CALLS, FURTHEST_DAYS = 30, 10, 7


@dataclass(frozen=True)
class Mark:
    day: date
    label: str
    detail: str


def marks_of(cohort: Cohort, period: Period, trend: Sequence[Day], agent: str | None = None) -> list[Mark]:
    marks = [*_rubric_marks(cohort, period), *_judge_marks(trend), *_release_marks(cohort, period, agent)]
    return sorted(marks, key=lambda mark: mark.day)


def chart_data(trend: Sequence[Day], marks: Sequence[Mark], threshold: float) -> dict[str, Any]:
    return {
        "days": [day.model_dump() for day in trend],
        "lines": {name: steadied(trend, name, marks) for name in ("average_score", "resolution_rate")},
        "steady_calls": STEADY_CALLS,
        "marks": [{"date": mark.day, "label": mark.label} for mark in marks],
        "threshold": threshold,
    }


def steadied(trend: Sequence[Day], figure: str, marks: Sequence[Mark]) -> list[float | None]:
    """Each day's figure, averaged by calls with its neighbours' if it has few. Never across a mark, so a step shows."""
    marked = sorted(mark.day for mark in marks)
    known = {day.date: day for day in trend if getattr(day, figure) is not None}

    def around(middle: date) -> float | None:
        calls, total, stretch = 0, 0.0, bisect_right(marked, middle)
        for reach in map(timedelta, range(FURTHEST_DAYS + 1)):
            for day in (known[each] for each in {middle - reach, middle + reach} if each in known):
                if bisect_right(marked, day.date) == stretch:
                    calls, total = calls + day.calls, total + day.calls * getattr(day, figure)
            if calls >= STEADY_CALLS:
                break
        return round(total / calls, 1) if calls >= FEWEST_CALLS else None

    return [around(day.date) if day.date in known else None for day in trend]


def _judge_marks(trend: Sequence[Day]) -> list[Mark]:
    seen: set[str] = set()
    marks = []
    for day, following in zip_longest(trend, trend[1:]):
        new = set(day.judge_versions) - seen
        if following and seen.intersection(day.judge_versions):
            # One old call that was judged again, as after a correction, does not begin a new judge's calls.
            new.intersection_update(following.judge_versions)
        seen |= new
        if new and len(seen) > 1:
            marks.append(Mark(day.date, "New judge", "a change from here on may be the judge's, and not the agent's"))
    return marks[-MARKS_OF_A_KIND:]


def _release_marks(cohort: Cohort, period: Period, agent: str | None) -> Iterator[Mark]:
    releases = releases_of(cohort).filter(period.contains("first_call_at")).order_by("-first_call_at")
    for release in (releases.filter(agent=agent) if agent else releases)[:MARKS_OF_A_KIND]:
        detail = f"first call of {release.agent or 'the agent'} on version {release.version}"
        yield Mark(
            timezone.localdate(release.first_call_at), f"Agent version {Truncator(release.version).chars(20)}", detail
        )


def _rubric_marks(cohort: Cohort, period: Period) -> Iterator[Mark]:
    """A new rubric also re-scores recent calls, so its mark goes where its calls begin, not where it was saved."""
    times = Result.objects.filter(cohort=cohort).values("call_time")
    last_before = times.filter(rubric_version=OuterRef(OuterRef("number")) - 1).order_by("-call_time")[:1]
    first = times.filter(rubric_version=OuterRef("number"), call_time__gt=Subquery(last_before)).order_by("call_time")
    versions = cohort.versions.filter(number__gt=1).annotate(began=Coalesce(Subquery(first[:1]), "created_at"))
    latest = versions.filter(period.contains("began")).order_by("-number")[:MARKS_OF_A_KIND]
    for number, began, author in latest.values_list("number", "began", "author"):
        yield Mark(timezone.localdate(began), f"Rubric version {number}", f"saved by {author}")
