"""When a failing job's result turns provisional, when each retry falls due, and when the retries end."""

import random
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from scoring.pipeline.llm.failures import FailureKind, JudgeFailure
from scoring.pipeline.models import Job

# A bad try may have been paid for, and is likelier than an outage to go the same way next time.
QUICK_BAD_TRIES, BAD_TRIES = 3, 6
LONGEST_QUICK_RETRY = 30
LONGEST_RETRY = 3600
LONGEST_OUTAGE = timedelta(days=7)
GIVEN_UP = "CallQA has stopped trying. To try again, choose Run now on the cohort."


def is_bad_try(failure: JudgeFailure | None) -> bool:
    """With no `failure`, the fault was ours."""
    return failure is None or failure.kind in (FailureKind.BAD_REPLY, FailureKind.TIMEOUT)


def is_over(job: Job, failure: JudgeFailure, tried_at: datetime) -> bool:
    """Whether the quick retries have ended. The job's counts are still those from before this try."""
    if failure.kind in (FailureKind.REJECTED, FailureKind.ALLOWANCE):
        return True
    if is_bad_try(failure) and job.bad_tries + 1 >= QUICK_BAD_TRIES:
        return True
    return _failing_for(job, tried_at) + failure.retry_after >= settings.JUDGE_PATIENCE_SECONDS


def next_try(job: Job, failure: JudgeFailure | None, tried_at: datetime) -> datetime | None:
    """None when no try is left."""
    failing_for, bad_tries = _failing_for(job, tried_at), job.bad_tries + 1 if is_bad_try(failure) else 0
    no_allowance = failure and failure.kind is FailureKind.ALLOWANCE
    if no_allowance or bad_tries >= BAD_TRIES or failing_for >= LONGEST_OUTAGE.total_seconds():
        return None
    if failure and not is_over(job, failure, tried_at):
        seconds = min(2 ** min(job.failures, 10), LONGEST_QUICK_RETRY, settings.JUDGE_PATIENCE_SECONDS - failing_for)
    elif bad_tries:
        seconds = settings.SWEEP_SECONDS * 10 ** max(0, bad_tries - QUICK_BAD_TRIES)
    else:
        # Waiting as long as it has been failing doubles the wait each time.
        seconds = min(max(failing_for, settings.SWEEP_SECONDS), LONGEST_RETRY)
    seconds = max(seconds, failure.retry_after if failure else 0) * random.uniform(1, 1.25)
    return timezone.now() + timedelta(seconds=seconds)


def _failing_for(job: Job, tried_at: datetime) -> float:
    return (timezone.now() - (job.failing_since or tried_at)).total_seconds()
