"""After-call webhooks. Scoring only notes that one is owed; its body is written just before it is first sent."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone

from cohorts.calls.models import Call
from qaproject.celery import wake
from qaproject.common import locks
from scoring.models import Result, Status
from scoring.notifications.deliveries.messages import page_url, webhook_body
from scoring.notifications.deliveries.models import SEND_TASK, CallEvent, Delivery, Destination
from scoring.results.documents import CallSummary, annotations_of, tags_of
from scoring.results.outcomes import outcomes_of
from scoring.results.signals import results_recorded

WAIT_FOR_OTHER_COHORTS = timedelta(minutes=5)


class AnnotatedCall(CallSummary):
    tags: list[str]
    annotations: dict[UUID, dict[str, Any]]
    url: str


def endpoints_of(workspace_id: UUID) -> QuerySet[Destination]:
    return Destination.objects.filter(workspace=workspace_id, alert=None, retired=False)


def hold_endpoints(workspace_id: UUID, *, changing: bool) -> None:
    """Keeps an endpoint from being removed under a transaction that is adding deliveries to it."""
    locks.hold(f"endpoints:{workspace_id}", shared=not changing)


@receiver(results_recorded)
def announce(*, scored: Collection[Result], updated: Collection[Result], **_: object) -> None:
    """With no endpoint it is one query."""
    owed = {
        (result.call_id, event): result.workspace_id
        for event, results in ((CallEvent.SCORED, scored), (CallEvent.UPDATED, updated))
        for result in results
        if result.status == Status.SCORED
    }
    if not owed:
        return
    workspace_id = next(iter(owed.values()))
    endpoints = endpoints_of(workspace_id).filter(enabled=True).values_list("pk", "events")
    if not endpoints.exists():
        return
    hold_endpoints(workspace_id, changing=False)
    deliveries = [
        Delivery(workspace_id=workspace_id, destination_id=endpoint_id, call_id=call_id, event=event, unwritten=True)
        for endpoint_id, events in endpoints
        for call_id, event in sorted(owed)
        if event in events
    ]
    # Updating locks a waiting row, so its body cannot be written until this transaction's result can be seen.
    Delivery.objects.bulk_create(
        deliveries,
        update_conflicts=True,
        unique_fields=["call", "destination", "event", "unwritten"],
        update_fields=["due_at"],
    )
    wake(SEND_TASK)


def write_bodies(deliveries: Sequence[Delivery]) -> None:
    """For locked deliveries of one workspace. One whose call another cohort is still scoring is put off instead."""
    workspace = deliveries[0].destination.workspace
    calls = Call.objects.defer("turns", "instructions").in_bulk([delivery.call_id for delivery in deliveries])
    outcomes = outcomes_of(workspace, list(calls.values()))
    for delivery in deliveries:
        call = delivery.call = calls[delivery.call_id]
        patience = delivery.created_at + WAIT_FOR_OTHER_COHORTS
        results = [outcome.result for outcome in outcomes[call.pk] if outcome.result]
        if timezone.now() < patience and any(result.status == Status.PENDING for result in results):
            delivery.due_at = patience
            continue
        data = AnnotatedCall(
            **dict(CallSummary.model_validate(call)),
            tags=tags_of(outcomes[call.pk]),
            annotations=annotations_of(outcomes[call.pk]),
            url=page_url("call", workspace, call.pk),
        )
        delivery.body, delivery.unwritten = webhook_body(delivery.event, data), None
