from datetime import timedelta

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.urls import reverse
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.calls.platforms.history import Pull
from cohorts.calls.platforms.sources import SOURCES, Source
from cohorts.save import hold_cohorts
from qaproject.common.backoff import Backoff
from qaproject.common.encryption import EncryptedBinaryField, EncryptedTextField
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Owned

# A claim leaves these unread, so that one value under a lost encryption key cannot jam the queue.
SECRETS = ("connection__api_key", "connection__webhook_secret")
MAX_PAGE_SECONDS = 180
FIRST_WAIT, LONGEST_WAIT = 15, 30 * 60


class Method(models.TextChoices):
    PULL = "pull"
    WEBHOOK = "webhook"


class Connection(Owned):
    """One account on a voice platform, and the way in which its calls arrive."""

    name = models.CharField(max_length=100)
    source = models.CharField(max_length=20)
    method = models.CharField(max_length=10, choices=Method)
    base_url = models.CharField(max_length=2000, blank=True)
    api_key = EncryptedTextField(blank=True)
    webhook_secret = EncryptedTextField(blank=True)
    paused = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    calls_received = models.BigIntegerField(default=0)
    last_call = models.ForeignKey(Call, models.SET_NULL, null=True, related_name="+")
    last_call_at = models.DateTimeField(null=True)
    last_contact_at = models.DateTimeField(null=True, help_text="The last good poll or delivery, with a call or not.")
    last_error = models.TextField(blank=True)
    last_error_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("connection", args=[self.workspace.slug, self.pk])

    @property
    def platform(self) -> Source:
        return SOURCES[self.source]

    @property
    def api(self) -> Pull:
        assert self.platform.pull, "The platform has no API to pull from."
        return self.platform.pull

    @property
    def pulls(self) -> bool:
        return self.method == Method.PULL

    @property
    def gets_notices(self) -> bool:
        """Dograh's webhook only names a run, which is then fetched."""
        return self.source == "dograh" and not self.pulls

    @property
    def uses_api(self) -> bool:
        return self.pulls or self.gets_notices

    @property
    def webhook_url(self) -> str:
        return settings.PUBLIC_URL + reverse("connection-webhook", args=[self.pk])

    @property
    def failing(self) -> bool:
        if self.pulls:
            return any(poll.failures for poll in self.polls.all())
        return self.last_error_at is not None and self.last_error_at > (self.last_contact_at or self.created_at)

    def hold(self) -> bool:
        """Writers take these locks first, so that they cannot deadlock. Returns whether the connection still exists."""
        hold_cohorts(self.workspace, changing=False)
        return Connection.objects.filter(pk=self.pk).select_for_update(no_key=True).exists()

    def note_error(self, error: str) -> None:
        Connection.objects.filter(pk=self.pk).update(last_error=error, last_error_at=timezone.now())


class Poll(Leased, Owned):
    """A place in a platform's list of calls. History has its own, so that new calls never wait for old ones."""

    backoff = Backoff.doubling(FIRST_WAIT, LONGEST_WAIT, max_tries=None)

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="polls", db_index=False)
    is_history = models.BooleanField(default=False)
    since = models.DateTimeField(help_text="The current pass lists the calls from this moment on.")
    cursor = models.JSONField(null=True)
    next_since = models.DateTimeField(null=True, help_text="The earliest moment that the next pass must cover.")
    began_at = models.DateTimeField(null=True, help_text="When the current pass began.")
    covered_until = models.DateTimeField(null=True, help_text="When the last complete pass began.")
    stuck_on = models.TextField(blank=True, help_text="The call that the last failure could not fetch.")
    skipped = ArrayField(models.TextField(), default=list, help_text="Calls that an admin gave up on.")

    class Meta(Leased.Meta):
        constraints = [models.UniqueConstraint(fields=["connection", "is_history"], name="one_poll_of_each_kind")]

    @property
    def failures(self) -> int:
        return self.tries - bool(self.lease)

    def lease_time(self) -> timedelta:
        return max(super().lease_time(), timedelta(seconds=MAX_PAGE_SECONDS))

    def hold_parents(self) -> None:
        self.connection.hold()


class Arrival(Leased, Owned):
    """A verified delivery, unmasked and so encrypted. It is deleted as its call is stored."""

    backoff = Backoff.doubling(FIRST_WAIT, LONGEST_WAIT, max_tries=10)

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="arrivals", db_index=False)
    body = EncryptedBinaryField()
    size = models.IntegerField()
    digest = models.CharField(max_length=64)
    run_id = models.CharField(max_length=40, blank=True, help_text="From the header of a Dograh notice.")
    call_keys = ArrayField(models.CharField(max_length=64), help_text="Hashes of the call ids that it may hold.")
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "digest"], name="one_arrival_per_body")]
        indexes = [*Leased.Meta.indexes, GinIndex(fields=["call_keys"], name="arrival_calls")]

    def hold_parents(self) -> None:
        self.connection.hold()
