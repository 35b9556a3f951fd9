"""Run now: queue all that a cohort has left, and tell how far it has come."""

import time
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from cohorts.eligibility import SkipReason
from cohorts.models import Cohort
from cohorts.save import start_backfill
from qaproject.common.turns import release_database
from scoring.models import Result, Status
from scoring.pipeline import backfills, health, queue
from scoring.pipeline.models import Job, Priority, Rescoring
from scoring.pipeline.servers import server_for
from scoring.results.facets import Facet
from scoring.results.rollups import totals

WAIT_SECONDS = 20


@dataclass(frozen=True)
class Progress:
    """`queued` counts all that is not scored. Once only results that failed again are left, the run is not `active`."""

    scored: int
    queued: int
    over_spend_limit: int
    active: bool


def start_run(cohort: Cohort) -> datetime:
    """Returns the moment to measure progress from."""
    began = timezone.now()
    if judge := server_for(cohort.workspace, cohort.judge_model):
        health.resume(judge)
    with transaction.atomic():
        start_backfill(cohort)
    backfills.advance(cohort)
    queue.enqueue(
        Result.objects.filter(cohort=cohort, status__in=[Status.PROVISIONAL, Status.ERROR]), Priority.BACKFILL
    )
    queue.enqueue(Result.objects.scored().filter(queue.GIVEN_UP, cohort=cohort), Priority.RESCORE)
    return began


def progress(cohort: Cohort, since: datetime) -> Progress:
    unchecked, results = backfills.unchecked_calls(cohort), Result.objects.filter(cohort=cohort)
    unfinished = results.exclude(status=Status.SCORED)
    under_way = Q(status=Status.PENDING) | Q(job__lease__isnull=False) | Q(job__due_at__lte=timezone.now())
    return Progress(
        active=bool(unchecked) or unfinished.filter(under_way).exists(),
        queued=unchecked + unfinished.count(),
        over_spend_limit=totals(cohort, [Facet.SKIP]).get(Facet.SKIP, SkipReason.SPEND_LIMIT).calls,
        scored=results.scored().filter(scored_at__gte=since).count(),
    )


def rescoring_progress(cohort: Cohort, total: int) -> Progress:
    """Counts what is left, since a result that comes out the same is not written. A failed try is not waited for."""
    if Rescoring.objects.filter(cohort=cohort).exists():
        return Progress(scored=0, queued=total, over_spend_limit=0, active=True)
    waiting = Job.objects.filter(workspace=cohort.workspace_id, result__cohort=cohort, priority=Priority.RESCORE)
    left = waiting.count()
    return Progress(max(total - left, 0), left, over_spend_limit=0, active=waiting.filter(failures=0).exists())


def run_and_wait(cohort: Cohort) -> Progress:
    deadline = time.monotonic() + WAIT_SECONDS
    began = start_run(cohort)
    while (latest := progress(cohort, began)).active and time.monotonic() < deadline:
        release_database()
        time.sleep(0.25)
    return latest
