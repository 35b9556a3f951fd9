"""Finding results to judge again. Re-scoring is not charged, and keeps overrides and corrections."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.celery import wake
from qaproject.workspaces.models import Activity, Actor
from scoring.models import Result, ResultQuerySet, Status
from scoring.pipeline import queue
from scoring.pipeline.models import Priority, Rescoring
from scoring.results.facets import Facet
from scoring.results.periods import Period
from scoring.results.rollups import result_count, totals


def sweep() -> None:
    """Expired leases and retries need no help here: their jobs fall due by themselves."""
    for cohort in Cohort.objects.filter(enabled=True):
        # What was given up under an earlier rubric gets a try under this one.
        idle = Q(job=None) | (queue.GIVEN_UP & Q(job__tried_version__lt=cohort.rubric_version))
        unfinished = Result.objects.filter(cohort=cohort).exclude(status=Status.SCORED)
        queue.enqueue(unfinished.filter(idle), Priority.RESCORE)
        queue.enqueue(outdated(cohort).filter(idle), Priority.RESCORE)


def outdated(cohort: Cohort) -> ResultQuerySet:
    since = timezone.now() - timedelta(days=cohort.rescore_window_days)
    # Naming each older version lets the index skip every result that is outside the window.
    older = range(1, cohort.rubric_version if cohort.rescore_window_days else 1)
    return Result.objects.filter(cohort=cohort, rubric_version__in=older, call_time__gte=since)


def split_by_window(cohort: Cohort) -> tuple[int, int]:
    """How many scored results a new rubric re-scores by itself, and how many are too old for that."""
    scored = totals(cohort, [Facet.SCORED]).get(Facet.SCORED).calls
    if not cohort.rescore_window_days:
        return 0, scored
    since = timezone.now() - timedelta(days=cohort.rescore_window_days)
    # The tallies count whole quarter hours, so the first part of one is taken off again.
    quarter = since.replace(minute=since.minute // 15 * 15, second=0, microsecond=0)
    recent = totals(cohort, [Facet.SCORED], Period(quarter)).get(Facet.SCORED).calls
    recent -= Result.objects.scored().filter(Period(quarter, since).contains("call_time"), cohort=cohort).count()
    return recent, scored - recent


def count(cohort: Cohort, period: Period) -> int:
    """How many results `rescore` would take. Pending ones are about to be judged anyway."""
    return result_count(cohort, period) - totals(cohort, [Facet.STATUS], period).get(Facet.STATUS, Status.PENDING).calls


@transaction.atomic
def rescore(*, cohort: Cohort, period: Period, actor: Actor) -> int:
    """Queues the first chunk at once, and leaves the rest to a worker."""
    results = count(cohort, period)
    Activity.record(workspace=cohort.workspace, actor=actor, action=f"Re-scored {results} results of “{cohort}”")
    _queue_chunk(
        Rescoring.objects.create(workspace=cohort.workspace, cohort=cohort, start=period.start, end=period.end)
    )
    wake("scoring.pipeline.tasks.queue_rescoring")
    return results


@transaction.atomic
def queue_some() -> bool:
    """Returns whether there was any to queue."""
    request = Rescoring.objects.select_for_update(skip_locked=True).order_by("pk").first()
    if request:
        _queue_chunk(request)
    return request is not None


def _queue_chunk(request: Rescoring) -> None:
    left = Result.objects.filter(Period(request.start, request.end).contains("call_time"), cohort=request.cohort_id)
    last = left.order_by("call_time").values_list("call_time", flat=True)[queue.CHUNK : queue.CHUNK + 1].first()
    queue.enqueue(left.filter(call_time__lte=last or request.end).exclude(status=Status.PENDING), Priority.RESCORE)
    if last:
        request.start = last + timedelta.resolution
        request.save()
    else:
        request.delete()
