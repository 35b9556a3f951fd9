"""Claiming due jobs and loading all that judging them needs."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from uuid import UUID

from django.conf import settings
from django.db import transaction

from billing import ledger
from cohorts.calls.models import Call
from cohorts.eligibility import SkipReason
from cohorts.models import Cohort
from qaproject.workspaces.models import Workspace
from scoring.models import Job, Result, Status
from scoring.pipeline import health, queue
from scoring.pipeline.admission import withdraw
from scoring.pipeline.completion import turn_away
from scoring.pipeline.judges import Case, judge_for
from scoring.pipeline.servers import LlmServer, server_for
from scoring.pipeline.work import Work
from scoring.results.corrected_turns import corrections_of

MAX_UNFINISHED_CLAIMS = 4
# A workspace's own judge may hang, so it never gets all of a worker's slots.
OWN_JUDGE_SHARE = 0.75


def claim(slots: int, in_flight: Mapping[UUID, int] = Counter()) -> list[Work] | None:
    """Leases up to `slots` jobs; None when nothing is due. `in_flight` counts this worker's requests by workspace."""
    waiting = Workspace.objects.select_related("own_judge").in_bulk(queue.waiting_workspaces())
    cooling = health.cooling_owners() if waiting else set()
    shares = {}
    for workspace in waiting.values():
        server = server_for(workspace)
        if server is None or server.workspace_id not in cooling:
            own_limit = max(1, int(settings.JUDGE_CONCURRENCY * OWN_JUDGE_SHARE)) - in_flight.get(workspace.pk, 0)
            shares[workspace.pk] = own_limit if server and server.workspace_id else slots
    lease = queue.lease(slots=slots, shares=shares) if shares else None
    if lease is None:
        return None
    jobs = list(lease.select_related("result__evaluation").order_by("priority", "queued_at"))
    cohorts = Cohort.with_deleting.in_bulk({job.result.cohort_id for job in jobs})
    for job in jobs:
        job.result.cohort, job.workspace = cohorts[job.result.cohort_id], waiting[job.workspace_id]
        job.result.cohort.workspace = job.workspace
    return _paced(_affordable(_load(_of_enabled_cohorts(jobs))))


def _of_enabled_cohorts(jobs: list[Job]) -> list[Job]:
    if stopped := [job.pk for job in jobs if not job.result.cohort.enabled]:
        with transaction.atomic():
            ids = list(Result.objects.filter(pk__in=stopped).locked().values_list("pk", flat=True))
            Job.objects.filter(pk__in=ids).delete()
            withdraw(dict.fromkeys(ids, SkipReason.DISABLED))
    return [job for job in jobs if job.result.cohort.enabled]


def _load(jobs: list[Job]) -> list[Work]:
    calls = Call.objects.in_bulk({job.result.call_id for job in jobs})
    corrections = corrections_of(calls.values())
    batch = [Work(job) for job in jobs if job.result.call_id in calls]
    for work in batch:
        result, cohort = work.job.result, work.job.result.cohort
        if work.job.unfinished_claims > MAX_UNFINISHED_CLAIMS:
            work.crash = "Workers stopped several times while scoring this call."
            continue
        try:
            call, work.judge = calls[result.call_id], judge_for(cohort, cohort.rubric)
            work.case = Case(
                call.transcript,
                cohort.rubric,
                cohort.rubric_version,
                corrections[call.pk],
                result.evaluation,
                cohort.workspace.zone,
            )
        except Exception as error:
            work.crashed(error)
    return batch


def _affordable(batch: list[Work]) -> list[Work]:
    refused: set[UUID] = set()
    for workspace in {work.job.workspace for work in batch}:
        lengths = {
            work.job.pk: work.case.length.seconds
            for work in batch
            if work.case and work.job.workspace == workspace and work.job.result.status != Status.SCORED
        }
        refused |= ledger.unaffordable(workspace=workspace, lengths=lengths)
    if refused:
        turn_away([work.job for work in batch if work.job.pk in refused])
    return [work for work in batch if work.job.pk not in refused]


def _paced(batch: list[Work]) -> list[Work]:
    by_server: dict[LlmServer, list[Work]] = defaultdict(list)
    for work in batch:
        if work.case and work.judge.server:
            by_server[work.judge.server].append(work)
    pauses = health.pauses(by_server)
    too_early: dict[UUID, Job] = {}
    for server, works in by_server.items():
        if server.key in pauses:
            for work in works:
                work.answer.failure = pauses[server.key]
        else:
            too_early |= {work.job.pk: work.job for work in works[health.take_permits(server, len(works)) :]}
    queue.put_back(too_early.values())
    return [work for work in batch if work.job.pk not in too_early]
