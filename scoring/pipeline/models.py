"""The queue, the judges and the workers. The pipeline is no app of its own, so these tables are `scoring`'s."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.common.encryption import EncryptedTextField
from qaproject.workspaces.models import Owned, Workspace
from scoring.models import Result


class Priority(models.IntegerChoices):
    LIVE = 0
    BACKFILL = 1
    RESCORE = 2


class Job(models.Model):
    """A result that needs judging. A claim moves `due_at` to the end of the lease, so lost work falls due again."""

    result = models.OneToOneField(Result, models.CASCADE, primary_key=True)
    workspace = models.ForeignKey(Workspace, models.CASCADE, db_index=False)
    priority = models.SmallIntegerField(choices=Priority)
    queued_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now, null=True, help_text="Null once no try is left.")
    lease = models.UUIDField(null=True)
    unfinished_claims = models.SmallIntegerField(default=0)
    failures = models.IntegerField(default=0)
    failing_since = models.DateTimeField(null=True)
    bad_tries = models.IntegerField(default=0, help_text="The failures that may have been paid for.")
    tried_version = models.PositiveIntegerField(null=True, help_text="The rubric's version at the last failure.")
    paid_parts = models.JSONField(default=dict, help_text="The good replies so far, by their request's digest.")
    reserved_seconds = models.DecimalField(
        max_digits=12, decimal_places=3, default=0, help_text="Counted against the spend limit while it is leased."
    )
    stale = models.BooleanField(default=False, help_text="The call changed under the lease, so it is judged again.")

    class Meta:
        indexes = [models.Index(fields=["workspace", "priority", "due_at"], name="job_queue")]


class Rescoring(Owned):
    """An admin's request to judge a period again, queued a chunk at a time from `start` on."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+")
    start = models.DateTimeField()
    end = models.DateTimeField()


class Provider(models.TextChoices):
    OPENAI = "openai", "OpenAI"
    AZURE = "azure", "Azure OpenAI"
    COMPATIBLE = "compatible", "Another OpenAI-compatible server"


class Effort(models.TextChoices):
    NONE = "none"
    MINIMAL = "minimal"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    XHIGH = "xhigh", "Extra high"


class WorkspaceJudge(models.Model):
    """A workspace's own LLM, used instead of the operator's."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True, related_name="own_judge")
    provider = models.CharField(max_length=12, choices=Provider)
    base_url = models.CharField(max_length=2000)
    model = models.CharField(max_length=255)
    api_key = EncryptedTextField(blank=True)
    reasoning_effort = models.CharField(max_length=10, choices=Effort, blank=True, default="")
    timeout_seconds = models.PositiveIntegerField(null=True, help_text="Null for the operator's setting.")
    concurrency = models.PositiveIntegerField(null=True, help_text="Requests in flight, of all workers together.")
    flex = models.BooleanField(default=True)


class ServerTrait(models.Model):
    """Whether an LLM server takes one optional part of a request, as its answers have shown."""

    server = models.CharField(max_length=64)
    workspace = models.ForeignKey(Workspace, models.CASCADE, null=True, help_text="Null for the operator's judge.")
    name = models.CharField(max_length=40)
    sent = models.BooleanField()
    learnt_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["server", "name"], name="one_row_per_trait")]


class JudgeHealth(models.Model):
    """What all workers know of one judge, so that they back off together. A new key or model starts afresh."""

    key = models.CharField(primary_key=True, max_length=64)
    workspace = models.ForeignKey(Workspace, models.CASCADE, null=True, help_text="Null for the operator's judge.")
    model = models.CharField(max_length=255)
    cooling_until = models.DateTimeField(null=True, help_text="Work waits until then.")
    paused_until = models.DateTimeField(null=True, help_text="Work turns provisional until then, with no request.")
    next_request_at = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)
    failures_in_a_row = models.IntegerField(default=0)
    requests = models.BigIntegerField(default=0)
    failures = models.BigIntegerField(default=0)
    seconds = models.FloatField(default=0)
    updated_at = models.DateTimeField(auto_now=True)

    @property
    def paused(self) -> bool:
        return self.paused_until is not None and self.paused_until > timezone.now()

    @property
    def mean_seconds(self) -> float:
        return self.seconds / self.requests if self.requests else 0


class Heartbeat(models.Model):
    """When a worker or beat last showed a sign of life."""

    BEAT = "beat"
    FORGOTTEN_AFTER = timedelta(hours=1)

    name = models.CharField(primary_key=True, max_length=255)
    at = models.DateTimeField()

    @classmethod
    def record(cls, name: str) -> None:
        cls.objects.update_or_create(name=name, defaults={"at": timezone.now()})
        cls.objects.exclude(name=cls.BEAT).filter(at__lt=timezone.now() - cls.FORGOTTEN_AFTER).delete()
