from datetime import timedelta

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Count
from django.urls import reverse
from django.utils import timezone
from django.utils.functional import cached_property

from cohorts.calls.models import Call
from cohorts.calls.platforms.description import Source, Webhook
from cohorts.calls.platforms.history import Pull
from cohorts.calls.platforms.sources import SOURCES
from cohorts.save import hold_cohorts
from qaproject.common.backoff import Backoff
from qaproject.common.encryption import EncryptedBinaryField, EncryptedTextField
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Owned
from scoring.intake.connections.selection import CallSelection

# A claim leaves these unread, so that one value under a lost encryption key cannot jam the queue.
SECRETS = ("connection__api_key", "connection__webhook_secret")
MAX_PAGE_SECONDS = 180
FIRST_WAIT = 15
FAILURES_BEFORE_TELLING = 6


class Method(models.TextChoices):
    PULL = "pull"
    WEBHOOK = "webhook"


class Waiting(models.TextChoices):
    DELIVERY = "delivery", "A delivery could not be read"
    CALL = "call", "A call could not be fetched"
    DETAILS = "details", "A call's prompt or passages could not be fetched"
    CLASH = "clash", "A call's id is taken"
    UNFINISHED = "unfinished", "A call that had not ended could not be fetched"


TO_FETCH = (Waiting.CALL, Waiting.DETAILS, Waiting.UNFINISHED)
# A call can stay unfinished for ever.
UNFINISHED_AWAITED_FOR = timedelta(days=7)


class Connection(Owned):
    """One account on a voice platform, and the way in which its calls arrive."""

    name = models.CharField(max_length=100)
    source = models.CharField(max_length=20)
    method = models.CharField(max_length=10, choices=Method)
    base_url = models.CharField(max_length=2000, blank=True)
    api_key = EncryptedTextField(blank=True)
    webhook_secret = EncryptedTextField(blank=True)
    only_agents = ArrayField(models.TextField(), default=list)
    only_numbers = ArrayField(models.TextField(), default=list)
    only_variables = ArrayField(models.TextField(), default=list)
    swap_sides = models.BooleanField(default=False)
    keeps_both = models.BooleanField(default=False, help_text="A call whose id is taken is stored under a second id.")
    paused = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    calls_received = models.BigIntegerField(default=0)
    calls_left_out = models.BigIntegerField(default=0)
    history_note = models.TextField(blank=True, help_text="Why less history came than was asked for.")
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
    def webhook(self) -> Webhook:
        assert self.platform.webhook, "The platform has no connections."
        return self.platform.webhook

    @property
    def selection(self) -> CallSelection:
        return CallSelection(self.only_agents, self.only_numbers, self.only_variables)

    @property
    def pulls(self) -> bool:
        return self.method == Method.PULL

    @property
    def gets_notices(self) -> bool:
        """Whether a delivery only names a call, which is then fetched."""
        return not self.pulls and self.webhook.read_notice is not None

    @property
    def needs_key(self) -> bool:
        return self.pulls or self.gets_notices

    @property
    def issues_secret(self) -> bool:
        return not self.pulls and not self.webhook.secret_hint

    @property
    def webhook_url(self) -> str:
        return settings.PUBLIC_URL + reverse("connection-webhook", args=[self.pk])

    @property
    def failing(self) -> bool:
        if self.pulls:
            return any(poll.failures for poll in self.polls.all())
        return self.last_error_at is not None and self.last_error_at > (self.last_contact_at or self.created_at)

    @cached_property
    def gaps(self) -> dict[str, int]:
        """How many of each kind have failed and wait in the inbox."""
        failed = self.arrivals.exclude(error="").values_list("kind").annotate(count=Count("pk"))
        return dict(failed.order_by("kind"))

    def hold(self) -> bool:
        """Writers take these locks first, so that they cannot deadlock. Returns whether the connection still exists."""
        hold_cohorts(self.workspace, changing=False)
        return Connection.objects.filter(pk=self.pk).select_for_update(no_key=True).exists()

    def note_error(self, error: str) -> None:
        Connection.objects.filter(pk=self.pk).update(last_error=error, last_error_at=timezone.now())


class Poll(Leased, Owned):
    """A place in a platform's list of calls. History has its own, so that new calls never wait for old ones."""

    backoff = Backoff.doubling(FIRST_WAIT, 30 * 60, max_tries=None)

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="polls", db_index=False)
    is_history = models.BooleanField(default=False)
    since = models.DateTimeField(help_text="The current pass lists the calls from this moment on.")
    cursor = models.JSONField(null=True)
    next_since = models.DateTimeField(null=True, help_text="The earliest moment that the next pass must cover.")
    began_at = models.DateTimeField(null=True, help_text="When the current pass began.")
    covered_until = models.DateTimeField(null=True, help_text="When the last complete pass began.")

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
    """Work in a connection's inbox. A delivery is unmasked, and so encrypted. It goes as its call is stored."""

    # A little over a day in all.
    backoff = Backoff.doubling(FIRST_WAIT, 2 * 3600, max_tries=22)

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="arrivals", db_index=False)
    kind = models.CharField(max_length=10, choices=Waiting, default=Waiting.DELIVERY)
    body = EncryptedBinaryField()
    size = models.IntegerField()
    digest = models.CharField(max_length=64)
    external_id = models.CharField(max_length=255, blank=True, help_text="Where it is known without the body.")
    call_keys = ArrayField(models.CharField(max_length=64), help_text="Hashes of the call ids that it may hold.")
    received_at = models.DateTimeField(default=timezone.now, db_index=True)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "digest"], name="one_arrival_per_body")]
        indexes = [
            *Leased.Meta.indexes,
            GinIndex(fields=["call_keys"], name="arrival_calls"),
            models.Index(fields=["connection", "kind", "external_id"], name="arrival_by_kind"),
        ]

    def hold_parents(self) -> None:
        self.connection.hold()


class CallOrigin(Owned):
    """That a connection brought a call, and under which id."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="origins", db_index=False)
    call = models.ForeignKey(Call, models.CASCADE, related_name="+", db_index=False)
    platform_id = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "connection"], name="one_origin_per_connection")]
        indexes = [models.Index(fields=["connection", "platform_id"], name="origin_by_platform_id")]


class LeftOutCall(Owned):
    """Keeps a call that a connection does not take from being fetched or counted again."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="left_out", db_index=False)
    key = models.CharField(max_length=64, help_text="The hash of its external id.")
    seen_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "key"], name="one_mark_per_left_out_call")]
