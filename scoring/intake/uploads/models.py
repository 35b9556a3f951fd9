from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from cohorts.calls.transcript import Transcript
from cohorts.save import hold_cohorts
from qaproject.common.backoff import Backoff
from qaproject.common.encryption import EncryptedBinaryField, EncryptedTextField
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Owned

REJECTIONS_KEPT_FOR = timedelta(days=7)


class Stage(models.TextChoices):
    READING = "reading"
    QUESTION = "question", "Needs an answer"
    READY = "ready", "Ready to import"
    IMPORTING = "importing"
    DONE = "done", "Imported"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN_STAGES = (Stage.READING, Stage.QUESTION, Stage.READY, Stage.IMPORTING)


class Upload(Leased, Owned):
    """A file on its way in. It is read into staged calls and deleted; those are previewed, then imported."""

    backoff = Backoff(waits=(30,), max_tries=3)

    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    source = models.CharField(max_length=20, blank=True)
    time_zone = models.CharField(max_length=64)
    day_first = models.BooleanField(null=True)
    uploaded_by = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    stage = models.CharField(max_length=10, choices=Stage, default=Stage.READING)
    share_read = models.FloatField(default=0)
    doubtful_date = models.CharField(max_length=40, blank=True)
    error = models.TextField(blank=True)

    found = models.IntegerField(default=0)
    ignored = models.IntegerField(default=0)
    rejected = models.IntegerField(default=0)
    created = models.IntegerField(default=0)
    updated = models.IntegerField(default=0)
    unchanged = models.IntegerField(default=0)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.workspace.slug, self.pk])

    @property
    def is_open(self) -> bool:
        return self.stage in OPEN_STAGES

    @property
    def is_busy(self) -> bool:
        return self.stage in (Stage.READING, Stage.IMPORTING)

    @property
    def attempts(self) -> int:
        return self.tries

    @property
    def imported(self) -> int:
        return self.created + self.updated + self.unchanged

    @property
    def percent(self) -> int:
        return int(100 * (self.share_read if self.stage == Stage.READING else self.imported / max(self.found, 1)))

    def hold_parents(self) -> None:
        """Keeps out a deletion, which would miss the calls that are being staged."""
        hold_cohorts(self.workspace, changing=False)

    def move_to(self, stage: Stage, *, due_in: timedelta = timedelta()) -> None:
        self.stage = stage
        self.release(due_in=due_in)

    def close(self, stage: Stage, error: str = "") -> None:
        """Leaves nothing of the file but its counts and, for a while, the causes of its rejected rows."""
        self.pieces.all().delete()
        self.staged_calls.all().delete()
        self.error = error or self.error
        self.move_to(stage, due_in=REJECTIONS_KEPT_FOR)


class Piece(Owned):
    """A part of the file as it was sent. The web server and the workers share no disk."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces", db_index=False)
    position = models.IntegerField()
    content = EncryptedBinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "position"], name="one_piece_per_position")]


class StagedCall(Owned):
    """A call that is read and not yet imported. It is masked when it is stored, so until then it is encrypted."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="staged_calls", db_index=False)
    position = models.IntegerField()
    line = models.IntegerField()
    key = models.CharField(max_length=64, db_index=True, help_text="The hash of its external id.")
    size = models.IntegerField()
    content = EncryptedBinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "position"], name="one_staged_call_per_position")]

    @property
    def call(self) -> Transcript:
        return Transcript.model_validate_json(bytes(self.content))


class RejectedRow(Owned):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="rejected_rows")
    line = models.IntegerField()
    cause = EncryptedTextField()
