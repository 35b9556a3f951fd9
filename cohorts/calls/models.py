from datetime import datetime
from typing import Any

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.utils import timezone

from cohorts.calls.search_terms import spaced, terms_of, words_in
from cohorts.calls.transcript import Transcript
from qaproject.common.change_times import announce, touch_trigger
from qaproject.common.encryption import EncryptedTextField, Unreadable
from qaproject.workspaces.models import Owned

NESTED_FIELDS = {"turns", "transfers"}
# A fixed order that has nothing to do with time or content, for taking a sample without a scan.
SHUFFLED_CALLS = models.Func(models.F("external_id"), function="hashtext", output_field=models.IntegerField())


class Deletion(models.Model):
    """A call or a result that is gone, for programs that keep a copy. Triggers write these."""

    workspace_id = models.UUIDField()
    call_id = models.UUIDField()
    result_id = models.UUIDField(null=True)
    cohort_id = models.UUIDField(null=True)
    deleted_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["workspace_id", "deleted_at"], name="deletion_by_time"),
            models.Index(fields=["workspace_id", "id"], name="deletion_by_arrival"),
        ]

    @property
    def updated_at(self) -> datetime:
        return self.deleted_at


def deletion_trigger(ids: str) -> pgtrigger.Trigger:
    """`ids` are the row's call, result and cohort. A deleted workspace leaves nothing behind."""
    statement = f"""
        PERFORM {announce("workspace_id")} FROM (SELECT DISTINCT workspace_id FROM old_rows) AS workspaces;
        INSERT INTO calls_deletion (workspace_id, call_id, result_id, cohort_id, deleted_at)
        SELECT workspace_id, {ids}, clock_timestamp() FROM old_rows
        WHERE workspace_id IN (SELECT id FROM workspaces_workspace WHERE deleted_at IS NULL);
        RETURN NULL;
    """
    return pgtrigger.Trigger(
        name="note_deletion",
        level=pgtrigger.Statement,
        when=pgtrigger.After,
        operation=pgtrigger.Delete,
        referencing=pgtrigger.Referencing(old="old_rows"),
        func=" ".join(statement.split()),
    )


class CallManager(models.Manager["Call"]):
    def get_queryset(self) -> models.QuerySet["Call"]:
        return super().get_queryset().defer("words", "search")


class Call(Owned):
    external_id = models.CharField(max_length=255)
    agent = models.CharField(max_length=255, blank=True)
    agent_version = models.CharField(max_length=255, blank=True)
    status = models.CharField(max_length=255)
    started_at = models.DateTimeField()
    duration_seconds = models.FloatField(null=True)
    disconnection_reason = models.CharField(max_length=255, blank=True)
    disconnection_kind = models.CharField(max_length=20, null=True)  # noqa: DJ001
    voicemail = models.BooleanField(null=True)
    recording_url = EncryptedTextField(null=True)
    trace_url = models.TextField(null=True)  # noqa: DJ001
    instructions = models.TextField(blank=True)
    extracted = models.JSONField(default=dict)
    metadata = models.JSONField(default=dict)
    tools_recorded = models.BooleanField(null=True)
    transfers = models.JSONField(default=list)
    turns = models.JSONField()
    has_speech = models.BooleanField()
    digest = models.CharField(max_length=32, help_text="Of the last version received, to tell a resend at once.")
    received_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now, help_text="A trigger sets it on every write.")
    words = models.TextField(default="", help_text="The transcript as search reads it, for exact phrases.")
    search = ArrayField(models.BigIntegerField(), default=list, help_text="The terms of its words.")

    objects = CallManager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "external_id"], name="one_call_per_external_id")]
        indexes = [
            models.Index(fields=["workspace", "started_at", "id"], name="call_by_time"),
            models.Index(fields=["workspace", "id"], name="call_by_arrival"),
            models.Index(fields=["workspace", "agent", "started_at", "id"], name="call_by_agent"),
            GinIndex(fields=["search"], name="call_search"),
            models.Index(fields=["workspace", "touched_at"], name="call_by_change"),
            models.Index("workspace", SHUFFLED_CALLS, name="call_shuffled"),
        ]
        triggers = [touch_trigger(), deletion_trigger("id, NULL, NULL")]

    def __str__(self) -> str:
        return self.external_id

    @property
    def transcript(self) -> Transcript:
        fields = {name: getattr(self, name) for name in Transcript.model_fields}
        return Transcript.model_validate(fields | {"recording_url": self.readable_recording_url})

    @property
    def readable_recording_url(self) -> str | None:
        return None if isinstance(self.recording_url, Unreadable) else self.recording_url

    @staticmethod
    def columns(transcript: Transcript) -> dict[str, Any]:
        nested = transcript.model_dump(mode="json", include=NESTED_FIELDS, exclude_defaults=True)
        flat = {name: value for name, value in transcript if name not in NESTED_FIELDS}
        words = words_in([turn.text for turn in transcript.turns if turn.text])
        derived = {"has_speech": transcript.has_speech, "words": spaced(words), "search": terms_of(words)}
        return {**flat, "transfers": [], **nested, **derived}


class AgentName(Owned):
    """What the platform calls an agent that calls name by id."""

    agent = models.CharField(max_length=255)
    name = models.CharField(max_length=255)
    as_of = models.DateTimeField(help_text="The start of the latest call with a name.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "agent"], name="one_name_per_agent")]


class AgentVersion(Owned):
    """Each agent and version seen in a workspace, for pickers and for noticing a release."""

    agent = models.CharField(max_length=255, blank=True)
    version = models.CharField(max_length=255, blank=True)
    first_call_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "agent", "version"], name="one_row_per_version")]
