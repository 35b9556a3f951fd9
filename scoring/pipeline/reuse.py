"""Paying once for a request that several cohorts, or several tries, would send."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from cohorts.models import Cohort
from scoring.judge.llm.prompt import system_message
from scoring.models import Result
from scoring.pipeline import queue
from scoring.pipeline.models import Job

# The first to finish wakes the others. This is for when it finished in the very moment that they began to wait.
WAIT = timedelta(seconds=15)


def paid_replies(call_ids: Collection[UUID]) -> dict[UUID, dict[str, list[str]]]:
    """For each call, the replies behind its results in every cohort, by the digest of their requests."""
    results = Result.objects.filter(call__in=call_ids, evaluation__request_digest__gt="")
    paid: dict[UUID, dict[str, list[str]]] = defaultdict(dict)
    for call_id, digest, replies in results.values_list("call", "evaluation__request_digest", "evaluation__replies"):
        paid[call_id][digest] = replies
    return paid


def hold_back_twins(jobs: Sequence[Job]) -> list[Job]:
    """Of the jobs that would ask the same about one call, on any worker, the first to be leased goes ahead.

    Returns those of `jobs` that do. Whether a reply is then reused is decided by the request's digest.
    """
    on_these_calls = queue.leased().filter(result__call__in={job.result.call_id for job in jobs})
    rows = list(on_these_calls.order_by("lease", "pk").values_list("pk", "result__call", "result__cohort"))
    if len({call_id for _, call_id, _ in rows}) == len(rows):
        return list(jobs)
    cohorts = Cohort.with_deleting.filter(pk__in={cohort_id for *_, cohort_id in rows})
    questions = {cohort.pk: _question(cohort) for cohort in cohorts}
    first: dict[object, UUID] = {}
    later = {pk for pk, call, cohort in rows if first.setdefault((call, questions.get(cohort)), pk) != pk}
    queue.put_back([job for job in jobs if job.pk in later], until=timezone.now() + WAIT)
    return [job for job in jobs if job.pk not in later]


def wake_twins(call_ids: Collection[UUID]) -> None:
    waiting = Job.objects.filter(result__call__in=call_ids, lease=None, failures=0, due_at__gt=timezone.now())
    queue.update_unlocked(waiting, due_at=F("queued_at"))


def _question(cohort: Cohort) -> object:
    try:
        return cohort.judge_model, system_message(cohort.rubric)
    except ValueError:
        # A rubric that cannot be read fails its own jobs, and must not stop the claim.
        return cohort.pk
