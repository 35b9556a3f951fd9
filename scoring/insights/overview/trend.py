"""The overview's chart: a point a day, and a mark where the rubric, the judge or an agent changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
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


@dataclass(frozen=True)
class Mark:
    day: date
    label: str
    detail: str


def marks_of(cohort: Cohort, period: Period, trend: Sequence[Day]) -> list[Mark]:
    marks = [*_rubric_marks(cohort, period), *_judge_marks(trend), *_release_marks(cohort, period)]
    return sorted(marks, key=lambda mark: mark.day)


def chart_data(trend: Sequence[Day], marks: Sequence[Mark], threshold: float) -> dict[str, Any]:
    return {
        "days": [day.model_dump() for day in trend],
        "marks": [{"date": mark.day, "label": mark.label} for mark in marks],
        "threshold": threshold,
    }


def _judge_marks(trend: Sequence[Day]) -> list[Mark]:
    seen: set[str] = set()
    marks = []
    for day in trend:
        new = set(day.judge_versions) - seen
        seen |= new
        if new and len(seen) > 1:
            marks.append(Mark(day.date, "New judge", "a change from here on may be the judge's, and not the agent's"))
    return marks[-MARKS_OF_A_KIND:]


def _release_marks(cohort: Cohort, period: Period) -> Iterator[Mark]:
    releases = releases_of(cohort).filter(period.contains("first_call_at")).order_by("-first_call_at")
    for release in releases[:MARKS_OF_A_KIND]:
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
