"""The delivery table as a queue: adding, recording attempts, resending and forgetting."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from qaproject.celery import wake
from qaproject.workspaces.models import Workspace
from qaproject.workspaces.notices import tell_admins, withdraw_notice
from scoring.notifications.deliveries.channels import Reply
from scoring.notifications.deliveries.messages import Message, body_for
from scoring.notifications.deliveries.models import SEND_TASK, Attempt, Delivery, Destination, State

FAILURES_BEFORE_RESTING, REST = 5, timedelta(minutes=1)
LONGEST_WAIT, KEPT_FOR = timedelta(days=3), timedelta(days=30)
ATTEMPTS_KEPT = 20
CHUNK = 1000


def enqueue(destinations: Iterable[Destination], message: Message) -> None:
    """Call in the transaction that makes the message true."""
    if Delivery.objects.bulk_create(draft(destination, message) for destination in destinations):
        wake(SEND_TASK)


def draft(destination: Destination, message: Message) -> Delivery:
    return Delivery(
        workspace_id=destination.workspace_id,
        destination=destination,
        event=message.event,
        body=body_for(destination.channel, message),
    )


def note_attempt(delivery: Delivery, reply: Reply) -> None:
    attempt = Attempt(at=timezone.now(), seconds=round(reply.seconds, 3), status=reply.status, error=reply.error)
    delivery.history = [*delivery.history, attempt.model_dump(mode="json")][-ATTEMPTS_KEPT:]
    delivery.state = State.FAILED if reply.error else State.DELIVERED


@transaction.atomic
def record(delivery: Delivery, reply: Reply) -> None:
    """Does nothing to a delivery that was deleted, or claimed again, while it was being sent."""
    now, destination = timezone.now(), delivery.destination
    note_attempt(delivery, reply)
    # The destination comes first, as it does when one is removed, so that the two cannot deadlock.
    if reply.error:
        rest = REST if destination.failures_in_a_row + 1 >= FAILURES_BEFORE_RESTING else timedelta()
        Destination.objects.filter(pk=destination.pk).update(
            failures_in_a_row=F("failures_in_a_row") + 1,
            resting_until=now + max(rest, timedelta(seconds=reply.retry_after)),
        )
    else:
        revive(destination)
    retried = reply.error and not reply.final
    wait = delivery.backoff.wait(delivery.tries, at_least=reply.retry_after) if retried else None
    state, due_at = (State.PENDING, now + wait) if wait else (delivery.state, None)
    changed = delivery.if_held().update(state=state, history=delivery.history, lease=None, due_at=due_at)
    if changed and state == State.FAILED:
        _report_failure(destination, reply.error)


def revive(destination: Destination) -> None:
    """After a success or a new address, the destination gets its full pace back."""
    failing = Destination.objects.filter(pk=destination.pk, failures_in_a_row__gt=0)
    if failing.update(failures_in_a_row=0, resting_until=timezone.now()):
        clear_notice(destination)


def clear_notice(destination: Destination) -> None:
    withdraw_notice(destination.workspace_id, _topic(destination))


@transaction.atomic
def resend(deliveries: QuerySet[Delivery]) -> int:
    """Each goes again now with the same id and body, and a full set of retries. One in flight is left alone."""
    now = timezone.now()
    Destination.objects.filter(pk__in=deliveries.values("destination")).update(resting_until=now)
    queued = deliveries.filter(Q(lease=None) | Q(due_at__lte=now)).update(
        state=State.PENDING, tries=0, lease=None, due_at=now, queued_at=now
    )
    wake(SEND_TASK)
    return queued


def resend_failed(destination: Destination) -> int:
    """Those that were given up, and those whose last attempt failed and that wait for the next."""
    return resend(destination.deliveries.filter(Q(state=State.FAILED) | Q(state=State.PENDING, tries__gt=0)))


def log_of(workspace: Workspace) -> QuerySet[Delivery]:
    """Loads what a line of the log shows, and no body or transcript."""
    deliveries = Delivery.objects.filter(workspace=workspace).annotate(call_external_id=F("call__external_id"))
    return deliveries.prefetch_related("destination__alert").defer("body").order_by("-id")


def tidy_some() -> bool:
    """Gives up on messages that waited too long, and forgets old ones. Returns whether there were any."""
    now = timezone.now()
    stale = Delivery.objects.filter(state=State.PENDING, queued_at__lt=now - LONGEST_WAIT)
    old = Delivery.objects.filter(state__in=[State.DELIVERED, State.FAILED], queued_at__lt=now - KEPT_FOR)
    with transaction.atomic():
        given_up = dict(stale.select_for_update(skip_locked=True).values_list("pk", "destination")[:CHUNK])
        Delivery.objects.filter(pk__in=given_up).update(state=State.FAILED, lease=None, unwritten=None)
        for destination in Destination.objects.filter(pk__in=set(given_up.values()), enabled=True):
            _report_failure(destination, f"It could not be delivered within {LONGEST_WAIT.days} days.")
    forgotten, _ = Delivery.objects.filter(pk__in=old.values("pk")[:CHUNK]).delete()
    Destination.objects.filter(retired=True).exclude(deliveries__state=State.PENDING).delete()
    return bool(given_up or forgotten)


def _report_failure(destination: Destination, cause: str) -> None:
    if destination.retired:
        return
    tell_admins(
        workspace=destination.workspace,
        topic=_topic(destination),
        subject=f"A message to {destination} was not delivered",
        body=f"{cause} Once that is put right, resend it from the delivery log under Settings, Webhooks.",
    )


def _topic(destination: Destination) -> str:
    return f"undelivered:{destination.pk}"
