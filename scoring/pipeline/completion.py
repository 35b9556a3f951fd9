"""Finishing judged work: the evaluation, the charge and the end of the job, in one transaction."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from billing import ledger
from billing.models import UsageEntry
from cohorts.calls.transcript import storable
from cohorts.eligibility import SkipReason
from qaproject.workspaces.models import Workspace
from scoring.models import Evaluation, Result, Status
from scoring.pipeline import health, queue, retries, reuse
from scoring.pipeline.admission import withdraw
from scoring.pipeline.evaluations import NewEvaluation, record
from scoring.pipeline.judges import Answer, Case
from scoring.pipeline.llm.records import save_records
from scoring.pipeline.models import Job, Priority
from scoring.pipeline.servers import LlmServer
from scoring.pipeline.work import Work

SPEND_LIMIT_RETRY = timedelta(hours=1)


def finish(batch: Sequence[Work]) -> None:
    """Raises only when the database is away. Finishing the same work again is safe."""
    save_records([work.llm for work in batch if work.llm])
    by_workspace: dict[Workspace, list[Work]] = defaultdict(list)
    for work in batch:
        by_workspace[work.job.workspace].append(work)
    for workspace, works in by_workspace.items():
        try:
            _finish(workspace, works)
        except Exception:
            for work in works:
                _finish_alone(workspace, work)


def hand_back(batch: Sequence[Work]) -> None:
    """For a worker that is stopping. Its requests are recorded, and the next worker gets the replies that came."""
    save_records([work.llm for work in batch if work.llm])
    for work in batch:
        if work.answer.paid_parts:
            queue.update_held([work.job], paid_parts=storable(work.answer.paid_parts))
    queue.put_back([work.job for work in batch])


@transaction.atomic
def turn_away(jobs: Sequence[Job]) -> None:
    """For work beyond the spend limit. A provisional result stays on its sheet and waits."""
    withdraw({job.pk: SkipReason.SPEND_LIMIT for job in jobs})
    queue.put_back(jobs, until=timezone.now() + SPEND_LIMIT_RETRY)


def _finish_alone(workspace: Workspace, work: Work) -> None:
    """One call that cannot be stored must not hold up the rest."""
    try:
        _finish(workspace, [work])
    except Exception as error:
        failed = Work(work.job, answer=Answer(paid_parts=work.answer.paid_parts))
        failed.crashed(error)
        _finish(workspace, [failed])


@transaction.atomic
def _finish(workspace: Workspace, batch: list[Work]) -> None:
    ids = [work.job.pk for work in batch]
    results = {
        result.pk: result for result in Result.objects.filter(pk__in=ids).locked().prefetch_related("evaluation")
    }
    jobs = Job.objects.order_by("pk").select_for_update().in_bulk(ids)
    # A worker whose lease ran out may be second: only the present holder's work counts.
    held = [work for work in batch if work.job.pk in jobs and jobs[work.job.pk].lease == work.job.lease]
    first_scores = [
        _usage_entry(work.job.result, work.case, work.evaluation)
        for work in held
        if work.case and work.evaluation and not work.evaluation.provisional
        if results[work.job.pk].status != Status.SCORED
    ]
    if refused := ledger.charge(workspace=workspace, entries=first_scores):
        turn_away([jobs[result_id] for result_id in refused])

    changes, done = [], []
    for work in held:
        job, result = jobs[work.job.pk], results[work.job.pk]
        if job.pk in refused:
            continue
        result.error = work.crash or str(work.answer.failure or "")
        if result.error or job.stale:
            _try_again(job, work)
            result.error += "" if job.due_at else f" {retries.GIVEN_UP}"
        else:
            done.append(job.pk)
        if work.case and work.evaluation:
            changes.append(NewEvaluation(result, work.case.call, work.evaluation))
        else:
            result.status = Status.ERROR if work.crash and result.evaluation_id is None else result.status
            result.save(update_fields=["status", "error"])
    record(changes)
    Job.objects.filter(pk__in=done).delete()
    if asked_about := {work.job.result.call_id for work in held if work.llm}:
        reuse.wake_twins(asked_about)
    _report_health(workspace, batch)


def _usage_entry(result: Result, case: Case, evaluation: Evaluation) -> UsageEntry:
    return UsageEntry(
        result_id=result.pk,
        cohort_id=result.cohort_id,
        cohort_name=result.cohort.name,
        call_external_id=case.call.external_id,
        agent=case.call.agent,
        seconds=case.length.seconds,
        estimated=case.length.estimated,
        prompt_tokens=evaluation.prompt_tokens,
        completion_tokens=evaluation.completion_tokens,
    )


def _try_again(job: Job, work: Work) -> None:
    failure = None if work.crash else work.answer.failure
    job.due_at = timezone.now() if job.stale else retries.next_try(job, failure, work.claimed_at)
    if work.crash or (failure and retries.is_over(job, failure, work.claimed_at)):
        job.priority = Priority.RESCORE
    if work.crash or failure:
        job.failures, job.failing_since = job.failures + 1, job.failing_since or work.claimed_at
        job.bad_tries += retries.is_bad_try(failure)
    else:
        job.failures, job.failing_since, job.bad_tries = 0, None, 0
    job.paid_parts = storable(work.answer.paid_parts) or job.paid_parts
    job.tried_version = work.job.result.cohort.rubric_version
    job.lease, job.unfinished_claims = None, 0
    job.save()


def _report_health(workspace: Workspace, batch: list[Work]) -> None:
    contacts: dict[LlmServer, list[health.Contact]] = defaultdict(list)
    for work in batch:
        if work.case and work.judge.server and work.answer.contact:
            contacts[work.judge.server].append(work.answer.contact)
    for server in sorted(contacts, key=lambda server: server.key):
        health.record(server=server, workspace=workspace, contacts=contacts[server])
