import base64
import secrets
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone
from pydantic import BaseModel

from cohorts.calls.models import Call
from qaproject.common.backoff import Backoff
from qaproject.common.encryption import EncryptedTextField
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Owned

SEND_TASK = "scoring.notifications.deliveries.tasks.send_deliveries"


class Channel(models.TextChoices):
    WEBHOOK = "webhook"
    SLACK = "slack"
    EMAIL = "email"


class CallEvent(models.TextChoices):
    SCORED = "call.scored", "A call is scored"
    UPDATED = "call.updated", "A scored call is re-scored, corrected or overridden"


class State(models.TextChoices):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Attempt(BaseModel):
    at: datetime
    seconds: float
    status: int | None
    error: str


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


class Destination(Owned):
    """Where messages go: one of an alert's recipients or, with no alert, an endpoint for after-call webhooks."""

    # Restricted, so that a deleted cohort cannot take an alert's recipients with it before they have their all-clear.
    alert = models.ForeignKey("alerts.Alert", models.RESTRICT, null=True, related_name="destinations")
    retired = models.BooleanField(default=False, help_text="Its alert is deleted. It goes once nothing waits for it.")
    channel = models.CharField(max_length=10, choices=Channel)
    address = EncryptedTextField()
    secret = EncryptedTextField(blank=True)
    events = ArrayField(models.CharField(max_length=30, choices=CallEvent), default=list)
    enabled = models.BooleanField(default=True)
    failures_in_a_row = models.PositiveIntegerField(default=0)
    resting_until = models.DateTimeField(default=timezone.now, help_text="Nothing is sent before then.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    @property
    def is_endpoint(self) -> bool:
        return not (self.alert_id or self.retired)

    @property
    def url(self) -> str:
        return self.address

    def __str__(self) -> str:
        """Safe to show and log: a URL's path may be a secret."""
        if self.channel == Channel.WEBHOOK:
            return urlsplit(self.address).netloc
        return "Slack" if self.channel == Channel.SLACK else self.address


class Delivery(Leased, Owned):
    """One message to one destination."""

    backoff = Backoff(waits=(5, 30, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600), max_tries=10)

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="deliveries", db_index=False)
    call = models.ForeignKey(Call, models.CASCADE, null=True, related_name="+", db_index=False)
    event = models.CharField(max_length=30)
    body = models.TextField(blank=True)
    unwritten = models.BooleanField(null=True, help_text="True until a call's body is written, and null after.")
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    history = models.JSONField(default=list)
    queued_at = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            # Nulls differ from each other, so this merges only messages that are yet to be written.
            models.UniqueConstraint(fields=["call", "destination", "event", "unwritten"], name="one_unwritten_message")
        ]
        indexes = [
            models.Index(fields=["destination", "due_at"], condition=Q(state="pending"), name="delivery_queue"),
            models.Index(fields=["destination", "id"], name="delivery_by_destination"),
            models.Index(fields=["workspace", "id"], name="delivery_log"),
            models.Index(fields=["workspace", "state", "id"], name="delivery_by_state"),
            models.Index(fields=["state", "queued_at"], name="delivery_by_age"),
        ]

    def lease_time(self) -> timedelta:
        return timedelta(minutes=2)

    @property
    def attempts(self) -> list[Attempt]:
        return [Attempt.model_validate(attempt) for attempt in self.history]

    @property
    def last_attempt(self) -> Attempt | None:
        return Attempt.model_validate(self.history[-1]) if self.history else None

    @property
    def next_try_at(self) -> datetime | None:
        return max(self.due_at, self.destination.resting_until) if self.due_at and self.state == State.PENDING else None
