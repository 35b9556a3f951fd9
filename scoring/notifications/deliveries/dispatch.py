"""Sending what is due. One thread uses the database; each request waits in a thread of its own."""

import logging
from collections import Counter
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from qaproject.celery import stopping
from qaproject.common.leases import lock_due
from qaproject.common.turns import release_database
from scoring.notifications.deliveries import outbox
from scoring.notifications.deliveries.after_call import write_bodies
from scoring.notifications.deliveries.channels import Reply, send
from scoring.notifications.deliveries.models import Delivery, Destination, State

logger = logging.getLogger(__name__)

# Requests in flight in one worker. A destination that is failing gets one.
IN_ALL, PER_WORKSPACE, PER_DESTINATION = 128, 48, 4
POLL_SECONDS = 0.5
# Lets answers gather, so that one claim refills several slots.
GATHER_SECONDS = 0.02


def send_due() -> bool:
    """Returns once nothing is due or in flight, and so always False."""
    in_flight: dict[Future[Reply], Delivery] = {}
    with ThreadPoolExecutor(IN_ALL) as senders:
        while True:
            claimed = None if stopping.is_set() else _claim(in_flight.values())
            if claimed is None and not in_flight:
                return False
            release_database()
            in_flight |= {senders.submit(send, delivery): delivery for delivery in claimed or ()}
            wait(in_flight, POLL_SECONDS, FIRST_COMPLETED)
            answered, _ = wait(in_flight, GATHER_SECONDS)
            for future in answered:
                outbox.record(in_flight.pop(future), future.result())


def _claim(in_flight: Collection[Delivery]) -> list[Delivery] | None:
    """None when nothing could be taken. Healthy destinations are served first, in no fixed order."""
    now, found = timezone.now(), False
    claimed: list[Delivery] = []
    busy = Counter(key for delivery in in_flight for key in (delivery.workspace_id, delivery.destination_id, None))
    due = Delivery.objects.filter(destination=OuterRef("pk"), state=State.PENDING, due_at__lte=now)
    ready = Destination.objects.filter(Exists(due), enabled=True, resting_until__lte=now)
    for destination_id, workspace_id, failures in ready.order_by("failures_in_a_row", "?").values_list(
        "pk", "workspace", "failures_in_a_row"
    ):
        share = 1 if failures else PER_DESTINATION
        room = min(share - busy[destination_id], PER_WORKSPACE - busy[workspace_id], IN_ALL - busy[None])
        if room <= 0:
            continue
        try:
            taken = _lease(Destination.objects.select_related("workspace").get(pk=destination_id), room)
        except Exception:
            logger.exception("The deliveries of destination %s could not be prepared.", destination_id)
            Destination.objects.filter(pk=destination_id).update(resting_until=now + outbox.REST)
            continue
        leased = [delivery for delivery in taken if delivery.lease]
        busy.update(dict.fromkeys((workspace_id, destination_id, None), len(leased)))
        claimed, found = claimed + leased, found or bool(taken)
    return claimed if found else None


@transaction.atomic
def _lease(destination: Destination, room: int) -> list[Delivery]:
    """Those that come back without a lease were put off."""
    pending = destination.deliveries.filter(state=State.PENDING)
    if not destination.is_endpoint:
        # An all-clear must not overtake the message that it clears.
        pending = pending.filter(pk=pending.order_by("pk").values("pk")[:1])
    taken = lock_due(pending, room)
    if unwritten := [delivery for delivery in taken if not delivery.body]:
        write_bodies(unwritten)
    for delivery in taken:
        if delivery.body:
            delivery.take("body", "unwritten")
        else:
            delivery.save(update_fields=["due_at"])
    return taken
