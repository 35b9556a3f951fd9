"""The Test button: one attempt at each destination, made at once and kept in the log."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from django.core.exceptions import ValidationError

from qaproject.common import rate_limits
from qaproject.common.turns import release_database
from scoring.notifications.deliveries import outbox
from scoring.notifications.deliveries.channels import send
from scoring.notifications.deliveries.messages import Message
from scoring.notifications.deliveries.models import Delivery, Destination

TESTS_PER_MINUTE = 10


def send_test(destinations: Sequence[Destination], message: Message) -> list[Delivery]:
    """Raises ValidationError."""
    if not destinations:
        raise ValidationError("There is nowhere to send a test. Add an email address, Slack or a webhook.")
    if wait := rate_limits.spend(f"delivery-tests:{destinations[0].workspace_id}", limit=TESTS_PER_MINUTE):
        raise ValidationError(f"A workspace may send {TESTS_PER_MINUTE} tests a minute. Try again in {wait} seconds.")
    deliveries = [outbox.draft(destination, message) for destination in destinations]
    release_database()
    with ThreadPoolExecutor(len(deliveries)) as senders:
        replies = list(senders.map(send, deliveries))
    for delivery, reply in zip(deliveries, replies, strict=True):
        outbox.note_attempt(delivery, reply)
        if not reply.error:
            outbox.revive(delivery.destination)
    remaining = set(Destination.objects.filter(pk__in=[each.pk for each in destinations]).values_list("pk", flat=True))
    Delivery.objects.bulk_create(delivery for delivery in deliveries if delivery.destination_id in remaining)
    return deliveries
