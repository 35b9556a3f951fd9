"""How long a failing job is retried before its result turns provisional, and when each retry falls due."""

import random
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from scoring.models import Job
from scoring.pipeline.llm import FailureKind, JudgeFailure

# A bad reply is paid for, and is likelier than an outage to be the same next time.
TRIES_AT_A_BAD_REPLY = 3
LONGEST_QUICK_RETRY = 30
LONGEST_OUTAGE_RETRY = 3600
LONGEST_RETRY = 24 * 3600


def is_over(job: Job, failure: JudgeFailure, tried_at: datetime) -> bool:
    if failure.kind is FailureKind.REJECTED:
        return True
    if failure.kind is FailureKind.BAD_REPLY and job.failures + 1 >= TRIES_AT_A_BAD_REPLY:
        return True
    return _failing_for(job, tried_at) + failure.retry_after >= settings.JUDGE_PATIENCE_SECONDS


def next_try(job: Job, failure: JudgeFailure | None, tried_at: datetime) -> datetime:
    """With no `failure`, the fault was ours."""
    failing_for = _failing_for(job, tried_at)
    if failure and not is_over(job, failure, tried_at):
        seconds = min(2 ** min(job.failures, 10), LONGEST_QUICK_RETRY, settings.JUDGE_PATIENCE_SECONDS - failing_for)
    else:
        # Waiting as long as it has been failing doubles the wait each time.
        longest = LONGEST_OUTAGE_RETRY if failure and failure.kind is not FailureKind.BAD_REPLY else LONGEST_RETRY
        seconds = min(max(failing_for, settings.SWEEP_SECONDS), longest)
    seconds = max(seconds, failure.retry_after if failure else 0) * random.uniform(1, 1.25)
    return timezone.now() + timedelta(seconds=seconds)


def _failing_for(job: Job, tried_at: datetime) -> float:
    return (timezone.now() - (job.failing_since or tried_at)).total_seconds()
