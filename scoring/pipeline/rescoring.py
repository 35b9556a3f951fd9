"""Finding results to judge again. Re-scoring is free, and keeps overrides and corrections."""

from datetime import timedelta

from django.utils import timezone

from cohorts.models import Cohort
from qaproject.workspaces.models import Activity
from scoring.insights.periods import Period
from scoring.models import Priority, Result, ResultQuerySet, Status
from scoring.pipeline import queue


def sweep() -> None:
    """Expired leases and retries need no help here: their jobs fall due by themselves."""
    for cohort in Cohort.objects.filter(enabled=True):
        unfinished = Result.objects.filter(cohort=cohort).exclude(status=Status.SCORED)
        queue.enqueue(unfinished.filter(job=None), Priority.RESCORE)
        queue.enqueue(outdated(cohort).filter(job=None), Priority.RESCORE)


def outdated(cohort: Cohort) -> ResultQuerySet:
    since = timezone.now() - timedelta(days=cohort.rescore_window_days)
    # Naming each older version lets the index skip every result that is outside the window.
    older = range(1, cohort.rubric_version if cohort.rescore_window_days else 1)
    return Result.objects.filter(cohort=cohort, rubric_version__in=older, call_time__gte=since)


def results_in(cohort: Cohort, period: Period) -> ResultQuerySet:
    return Result.objects.filter(period.contains("call_time"), cohort=cohort).exclude(status=Status.PENDING)


def rescore(*, cohort: Cohort, period: Period, actor: object) -> int:
    queued = queue.enqueue(results_in(cohort, period), Priority.RESCORE)
    Activity.record(workspace=cohort.workspace, actor=actor, action=f"Re-scored {queued} results of “{cohort}”")
    return queued
