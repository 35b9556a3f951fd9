"""What all workers know of each judge: when to back off, when it is paused, and how fast it may be asked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from qaproject.workspaces.models import Workspace
from qaproject.workspaces.notices import tell_admins, withdraw_notice
from scoring.pipeline.llm.failures import FailureKind, JudgeFailure
from scoring.pipeline.models import JudgeHealth
from scoring.pipeline.servers import LlmServer

PAUSE = timedelta(minutes=15)
LONGEST_COOLING = timedelta(seconds=60)
FAILURES_BEFORE_COOLING = 20
BURST = timedelta(seconds=1)


@dataclass(frozen=True)
class Contact:
    """How one call's requests to a judge went."""

    requests: int
    seconds: float
    failure: JudgeFailure | None


def cooling_owners() -> set[UUID | None]:
    """Workspaces whose own judge must be left alone for now. None stands for the operator's."""
    return set(JudgeHealth.objects.filter(cooling_until__gt=timezone.now()).values_list("workspace", flat=True))


def pauses(servers: Iterable[LlmServer]) -> dict[str, JudgeFailure]:
    now = timezone.now()
    paused = JudgeHealth.objects.filter(key__in=[server.key for server in servers], paused_until__gt=now)
    return {
        key: JudgeFailure(FailureKind.REJECTED, cause, retry_after=(until - now).total_seconds())
        for key, cause, until in paused.values_list("key", "last_error", "paused_until")
        if until
    }


def resume(server: LlmServer) -> bool:
    """Returns whether it had been paused."""
    return bool(JudgeHealth.objects.filter(key=server.key).exclude(paused_until=None).update(paused_until=None))


def take_permits(server: LlmServer, wanted: int) -> int:
    """How many calls may go to the judge now, at the rate that all workers share."""
    if server.workspace_id or not settings.JUDGE_REQUESTS_PER_MINUTE:
        return wanted
    interval, now = timedelta(minutes=1) / settings.JUDGE_REQUESTS_PER_MINUTE, timezone.now()
    with transaction.atomic():
        health = _locked(server)
        start = max(health.next_request_at or now, now)
        granted = max(0, min(wanted, (now + BURST - start) // interval + 1))
        health.next_request_at = start + granted * interval
        if granted < wanted:
            health.cooling_until = max(health.cooling_until or now, health.next_request_at - BURST / 2)
        health.save()
    return granted


@transaction.atomic
def record(*, server: LlmServer, workspace: Workspace, contacts: Sequence[Contact]) -> None:
    health, topic = _locked(server), f"judge-paused:{server.model}"[:255]
    for contact in contacts:
        health.requests += contact.requests
        health.seconds += contact.seconds
        if contact.failure is None:
            health.failures_in_a_row = 0
        elif contact.requests:
            _note_failure(health, contact.failure)
    health.save()
    failures = [contact.failure for contact in contacts if contact.failure]
    if rejection := next((failure for failure in failures if failure.kind is FailureKind.REJECTED), None):
        who = "Check it under Settings, Judge." if server.workspace_id else "The operator must check OPENAI_API_KEY."
        body = (
            f"{rejection} {who} Until then new results are provisional: they count in no figure and cost nothing. "
            "They are judged again once the judge works."
        )
        tell_admins(workspace=workspace, topic=topic, subject=f"The judge {server.model} is paused"[:255], body=body)
    elif len(failures) < len(contacts):
        withdraw_notice(workspace.pk, topic)


def _note_failure(health: JudgeHealth, failure: JudgeFailure) -> None:
    now, wait = timezone.now(), timedelta(seconds=failure.retry_after)
    health.failures += 1
    health.last_error = str(failure)
    if failure.kind is FailureKind.REJECTED:
        health.paused_until = now + PAUSE
    elif failure.kind is not FailureKind.BAD_REPLY:
        health.failures_in_a_row += 1
        if wait or failure.kind is FailureKind.RATE_LIMIT or health.failures_in_a_row >= FAILURES_BEFORE_COOLING:
            health.cooling_until = max(health.cooling_until or now, now + min(max(wait, BURST), LONGEST_COOLING))


def _locked(server: LlmServer) -> JudgeHealth:
    identity = {"workspace_id": server.workspace_id, "model": server.model}
    return JudgeHealth.objects.select_for_update().get_or_create(key=server.key, defaults=identity)[0]
