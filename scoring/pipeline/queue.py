"""The job table as a queue: live calls first, workspaces in turn, each claim under a lease."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Least
from django.utils import timezone

from qaproject.celery import wake
from qaproject.common import bulk
from qaproject.workspaces.models import Workspace, new_id
from scoring.models import Result, ResultQuerySet
from scoring.pipeline.models import Job, Priority

CHUNK = 1000
GIVEN_UP = Q(job__isnull=False, job__due_at=None)
# Hops from one workspace to the next in the index, so a long queue costs no more than a short one.
WAITING_WORKSPACES = """
    WITH RECURSIVE busy AS (
        (SELECT workspace_id FROM scoring_job ORDER BY 1 LIMIT 1)
        UNION ALL
        SELECT (SELECT workspace_id FROM scoring_job WHERE workspace_id > busy.workspace_id ORDER BY 1 LIMIT 1)
        FROM busy WHERE workspace_id IS NOT NULL
    )
    SELECT DISTINCT workspace_id FROM busy, unnest(%(priorities)s::smallint[]) AS lane, LATERAL (
        SELECT FROM scoring_job job
        WHERE job.workspace_id = busy.workspace_id AND priority = lane AND due_at <= %(now)s ORDER BY due_at LIMIT 1
    ) due
"""
NEXT_JOBS = """
    SELECT result_id FROM (
        SELECT result_id, lane, share,
            row_number() OVER (PARTITION BY workspace, lane ORDER BY due_at) AS turn,
            row_number() OVER (PARTITION BY workspace ORDER BY lane, due_at) AS place
        FROM unnest(%(workspaces)s::uuid[], %(shares)s::int[]) AS waiting(workspace, share),
            unnest(%(priorities)s::smallint[]) AS lane,
            LATERAL (
                SELECT result_id, due_at FROM scoring_job
                WHERE workspace_id = workspace AND priority = lane AND due_at <= %(now)s
                ORDER BY due_at LIMIT %(slots)s FOR NO KEY UPDATE SKIP LOCKED
            ) job
    ) due WHERE place <= share ORDER BY lane, turn, random() LIMIT %(slots)s
"""


def add(results: Sequence[Result], priority: Priority) -> None:
    jobs = [Job(result_id=result.pk, workspace_id=result.workspace_id, priority=priority) for result in results]
    if jobs:
        bulk.insert(jobs, skip_existing=True)
        wake("scoring.pipeline.tasks.score")


def enqueue(results: ResultQuerySet, priority: Priority) -> int:
    """Has the results judged again, now. One that is being judged goes round once more when it finishes."""
    ids, queued = results.order_by().values_list("pk", flat=True).iterator(CHUNK), 0
    while chunk := list(islice(ids, CHUNK)):
        with transaction.atomic():
            present = list(Result.objects.filter(pk__in=chunk).locked().only("workspace"))
            jobs = Job.objects.filter(pk__in=chunk)
            jobs.update(priority=Least("priority", Value(priority.value)), stale=True)
            jobs.filter(due_at=None).update(failures=0, failing_since=None)
            jobs.filter(lease=None).update(due_at=Least("due_at", Value(timezone.now())))
            add(present, priority)
        queued += len(present)
    return queued


def retry_failed(workspace: Workspace) -> None:
    """For when its judge has changed: all that the last one failed at is tried now, even what was given up."""
    failed = Job.objects.filter(workspace=workspace, failures__gt=0)
    update_unlocked(failed.exclude(lease=None), stale=True)
    update_unlocked(failed.filter(lease=None), due_at=timezone.now(), failures=0, failing_since=None)
    wake("scoring.pipeline.tasks.score")


def leased() -> QuerySet[Job]:
    return Job.objects.filter(lease__isnull=False, due_at__gt=timezone.now())


def waiting_workspaces() -> list[UUID]:
    with connection.cursor() as cursor:
        cursor.execute(WAITING_WORKSPACES, {"priorities": Priority.values, "now": timezone.now()})
        return [workspace_id for (workspace_id,) in cursor]


def lease(*, slots: int, shares: Mapping[UUID, int], priorities: Sequence[int] = Priority.values) -> list[Job]:
    """Leases up to `slots` due jobs, and from each workspace no more than its share. Call in a transaction."""
    shares = {workspace: share for workspace, share in shares.items() if share > 0}
    if slots <= 0 or not shares:
        return []
    with connection.cursor() as cursor:
        waiting: dict[str, Any] = {"workspaces": list(shares), "shares": list(shares.values())}
        cursor.execute(NEXT_JOBS, {**waiting, "priorities": list(priorities), "slots": slots, "now": timezone.now()})
        jobs = Job.objects.filter(pk__in=[result_id for (result_id,) in cursor])
    # Leases rise with time, which tells who of two was first.
    claims = F("unfinished_claims") + 1
    jobs.update(lease=new_id(), due_at=_lease_end(), stale=False, reserved_seconds=0, unfinished_claims=claims)
    return list(jobs.select_related("result").order_by("priority", "queued_at"))


def renew(jobs: Collection[Job]) -> None:
    update_held(jobs, due_at=_lease_end())


def expire_unrenewed(seconds: float) -> None:
    """Ends the leases that nobody has renewed for this long. The jobs keep their place."""
    update_unlocked(leased().filter(due_at__lt=_lease_end() - timedelta(seconds=seconds)), due_at=F("queued_at"))


def put_back(jobs: Collection[Job], *, until: datetime | None = None) -> None:
    """Ends leases with nothing tried. The jobs keep their place unless `until` is given."""
    update_held(jobs, lease=None, due_at=until or F("queued_at"), unfinished_claims=0)


def held(jobs: Collection[Job]) -> QuerySet[Job]:
    return Job.objects.filter(pk__in=[job.pk for job in jobs], lease__in={job.lease for job in jobs})


def update_held(jobs: Collection[Job], **changes: object) -> None:
    if jobs:
        update_unlocked(held(jobs), **changes)


@transaction.atomic
def update_unlocked(jobs: QuerySet[Job], **changes: object) -> None:
    """Passes over any job that is being changed, and so can never deadlock."""
    Job.objects.filter(pk__in=jobs.order_by("pk").select_for_update(skip_locked=True, of=["self"])).update(**changes)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
