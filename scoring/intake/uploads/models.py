import json
from collections.abc import Sequence
from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.files.rows import Row
from cohorts.calls.files.survey import FileSurvey
from cohorts.calls.store import masked_text
from cohorts.calls.transcript import Transcript, storable
from cohorts.save import hold_cohorts
from qaproject.common.backoff import Backoff
from qaproject.common.encryption import EncryptedBinaryField, EncryptedTextField
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Owned, Workspace, digest

REJECTIONS_KEPT_FOR = timedelta(days=7)
MAX_REJECTIONS_KEPT = 10_000
CALLS_SHOWN = 5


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
    """A file on its way in. Until it is imported, each change of its mapping reads it into staged calls again."""

    backoff = Backoff(waits=(30,), max_tries=3)

    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    time_zone = models.CharField(max_length=64, help_text="Of times that name none, unless the mapping has one.")
    mapping_json = EncryptedTextField(blank=True, help_text="Empty until something is chosen.")
    is_remembered = models.BooleanField(default=False, help_text="Whether the mapping came from an earlier upload.")
    uploaded_by = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    stage = models.CharField(max_length=10, choices=Stage, default=Stage.READING)
    share_read = models.FloatField(default=0)
    survey_json = EncryptedTextField(blank=True, help_text="It quotes the file, and goes when that does.")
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
    def mapping(self) -> FileMapping:
        return FileMapping.model_validate_json(self.mapping_json or "{}")

    @mapping.setter
    def mapping(self, mapping: FileMapping) -> None:
        self.mapping_json = mapping.model_dump_json(exclude_defaults=True)

    @property
    def survey(self) -> FileSurvey | None:
        return FileSurvey.model_validate_json(self.survey_json) if self.survey_json else None

    @survey.setter
    def survey(self, survey: FileSurvey) -> None:
        self.survey_json = json.dumps(storable(survey.model_dump()))

    @property
    def can_be_mapped(self) -> bool:
        return bool(self.survey_json)

    @property
    def revision(self) -> str:
        return digest(self.mapping_json)[:12]

    @property
    def zone_name(self) -> str:
        return self.mapping.time_zone or self.time_zone

    @property
    def imported(self) -> int:
        return self.created + self.updated + self.unchanged

    @property
    def percent(self) -> int:
        return int(100 * (self.share_read if self.stage == Stage.READING else self.imported / max(self.found, 1)))

    def hold_parents(self) -> None:
        """Keeps out a deletion, which would miss the calls that are being staged. Replacing calls is a deletion."""
        hold_cohorts(self.workspace, changing=self.stage == Stage.IMPORTING and self.mapping.replace)

    def move_to(self, stage: Stage, *, due_in: timedelta = timedelta()) -> None:
        self.stage = stage
        self.release(due_in=due_in)

    def masked(self, text: str) -> str:
        return masked_text(self.workspace, text[:1000])

    def reject(self, rows: Sequence[Row]) -> None:
        """Counts the rows, and keeps their causes. The caller saves the upload."""
        self.error = next((self.masked(row.cause) for row in rows if not row.line and not row.member), self.error)
        rows = [row for row in rows if row.line or row.member]
        RejectedRow.objects.bulk_create(
            RejectedRow(workspace=self.workspace, upload=self, line=row.line, cause=self.masked(row.cause))
            for row in rows[: max(MAX_REJECTIONS_KEPT - self.rejected, 0)]
        )
        self.rejected += len(rows)

    def forget_file(self) -> None:
        """The mapping cannot change after this. The caller saves the upload."""
        self.pieces.all().delete()
        self.survey_json = ""

    def close(self, stage: Stage, error: str = "") -> None:
        """Leaves nothing of the file but its counts and, for a while, the causes of its rejected rows."""
        self.forget_file()
        self.mapping_json = ""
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
    position = models.IntegerField(help_text="Below zero, it is only shown while the whole file is being read.")
    line = models.IntegerField()
    key = models.CharField(max_length=64, db_index=True, help_text="The hash of its external id.")
    size = models.IntegerField()
    content = EncryptedBinaryField()
    aliases = EncryptedTextField(blank=True, default="", help_text="Separated by spaces.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "position"], name="one_staged_call_per_position")]

    @property
    def call(self) -> Transcript:
        return Transcript.model_validate_json(bytes(self.content))


class RejectedRow(Owned):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="rejected_rows")
    line = models.IntegerField()
    cause = EncryptedTextField()


class SavedMapping(Owned):
    """How the last file with this header was read."""

    header = models.CharField(max_length=64, help_text="The hash of the columns' titles.")
    mapping_json = EncryptedTextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "header"], name="one_mapping_per_header")]

    @classmethod
    def find(cls, workspace: Workspace, survey: FileSurvey) -> FileMapping | None:
        saved = cls.objects.filter(workspace=workspace, header=digest(survey.header)).first()
        return FileMapping.model_validate_json(saved.mapping_json) if saved else None

    @classmethod
    def remember(cls, upload: Upload) -> None:
        if not (survey := upload.survey) or not survey.header:
            return
        workspace, header = upload.workspace, digest(survey.header)
        if (mapping := upload.mapping.for_the_next_file()) == FileMapping():
            cls.objects.filter(workspace=workspace, header=header).delete()
        else:
            cls.objects.update_or_create(
                workspace=workspace, header=header, defaults={"mapping_json": mapping.model_dump_json()}
            )
