"""Claiming due jobs and loading all that judging them needs."""

from collections import defaultdict
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from django.db.models import Sum

from billing import ledger
from billing.models import Plan, Purpose
from cohorts.calls.models import Call
from cohorts.eligibility import SkipReason
from cohorts.models import Cohort
from qaproject.common import bulk
from qaproject.workspaces.models import Workspace
from scoring.models import Result, Status
from scoring.pipeline import health, queue, retries, reuse
from scoring.pipeline.admission import withdraw
from scoring.pipeline.completion import turn_away
from scoring.pipeline.judges import Case, Judge, judge_for
from scoring.pipeline.llm.client import LlmClient
from scoring.pipeline.llm.records import permits_for, traits_of
from scoring.pipeline.models import Job, Priority
from scoring.pipeline.servers import LlmServer, server_for
from scoring.pipeline.shares import Load, lease_shares
from scoring.pipeline.work import Work
from scoring.results.corrected_turns import corrections_of

MAX_UNFINISHED_CLAIMS = 4


def claim(slots: int, load: Load | None = None) -> list[Work] | None:
    """Leases jobs for up to `slots` requests, and some that need none. None when nothing can be taken."""
    waiting = Workspace.objects.select_related("own_judge").in_bulk(queue.waiting_workspaces())
    cooling = health.cooling_owners() if waiting else set()
    servers = {workspace.pk: server_for(workspace) for workspace in waiting.values()}
    ready = {pk: server for pk, server in servers.items() if server is None or server.workspace_id not in cooling}
    jobs = lease_shares(ready, slots, load or Load()) if ready else []
    if not jobs:
        return None
    cohorts = Cohort.with_deleting.in_bulk({job.result.cohort_id for job in jobs})
    for job in jobs:
        job.result.cohort, job.workspace = cohorts[job.result.cohort_id], waiting[job.workspace_id]
        job.result.cohort.workspace = job.workspace
    batch = _affordable(_load(_of_enabled_cohorts(jobs)))
    return _equipped(_paced(_without_twins(batch)))


def still_wanted(batch: list[Work]) -> set[UUID]:
    """The jobs that are still held and unchanged, whose cohort is on and whose judge is not cooling off."""
    cooling = health.cooling_owners()
    jobs = [work.job for work in batch if work.judge.server and work.judge.server.workspace_id not in cooling]
    return set(queue.held(jobs).filter(stale=False, result__cohort__enabled=True).values_list("pk", flat=True))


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
    judges: dict[Cohort, Judge] = {}
    for work in batch:
        result, cohort = work.job.result, work.job.result.cohort
        if work.job.unfinished_claims > MAX_UNFINISHED_CLAIMS:
            work.crash = "Workers stopped several times while scoring this call."
            continue
        try:
            if cohort not in judges:
                judges[cohort] = judge_for(cohort, cohort.rubric)
            call, work.judge = calls[result.call_id], judges[cohort]
            work.case = Case(
                call.transcript, cohort.rubric, cohort.rubric_version, corrections[call.pk], cohort.workspace.zone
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
        if lengths and Plan.of(workspace).spend_limit is not None:
            refused |= _reserve(workspace, lengths)
    if refused:
        turn_away([work.job for work in batch if work.job.pk in refused])
    return [work for work in batch if work.job.pk not in refused]


@transaction.atomic
def _reserve(workspace: Workspace, lengths: dict[UUID, Decimal]) -> set[UUID]:
    """Counts the calls that any worker is judging as already charged. Returns those that the limit leaves out."""
    ours = list(Job.objects.filter(pk__in=lengths).order_by("pk").select_for_update())
    charged = ledger.hold_month(workspace)
    others = queue.leased().filter(workspace=workspace).aggregate(all=Sum("reserved_seconds", default=0))["all"]
    refused = ledger.beyond_limit(Plan.of(workspace), charged + others, lengths)
    for job in ours:
        job.reserved_seconds = Decimal(0) if job.pk in refused else lengths[job.pk]
    bulk.update(ours, ["reserved_seconds"])
    return refused


def _without_twins(batch: list[Work]) -> list[Work]:
    going_ahead = set(reuse.hold_back_twins([work.job for work in batch if work.needs_asking]))
    return [work for work in batch if work.job in going_ahead or not work.needs_asking]


def _equipped(batch: list[Work]) -> list[Work]:
    """Gives each work that needs them a client, and the replies that are already paid for."""
    asking = [(work, work.case, work.judge.server) for work in batch if work.case and work.judge.server]
    traits = traits_of(server for *_, server in asking)
    paid, permits = reuse.paid_replies({work.job.result.call_id for work, *_ in asking}), {}
    for work, case, server in asking:
        job = work.job
        is_again = job.result.status == Status.SCORED or job.bad_tries >= retries.BAD_TRIES
        purpose = Purpose.RESCORING if is_again else Purpose.SCORING
        if (job.workspace, purpose) not in permits:
            permits[job.workspace, purpose] = permits_for(server, job.workspace, purpose)
        case.paid.update(job.paid_parts | paid[job.result.call_id])
        work.llm = LlmClient(
            server,
            job.workspace_id,
            purpose,
            traits[server.key],
            flex=server.flex and server.is_openai and job.priority != Priority.LIVE,
            permits=permits[job.workspace, purpose],
        )
    return batch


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
