from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.workspaces.models import Owned
from scoring.models import Result

if TYPE_CHECKING:
    from scoring.judge.taught import Taught


class Teaching(Owned):
    """All that a cohort's judge had been taught at one moment. The newest that is not undone is in use."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="teachings", db_index=False)
    number = models.PositiveIntegerField()
    previous = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    content = models.JSONField()
    edits = models.PositiveIntegerField(default=0, help_text="Times that a lesson left it with a deleted call.")
    changes = models.JSONField(default=dict, help_text="What it changed, in a few words for each criterion's key.")
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)
    undone_by = models.CharField(max_length=255, blank=True)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cohort", "number"], name="one_teaching_per_number")]

    @cached_property
    def taught(self) -> "Taught":
        from scoring.judge.taught import Taught  # noqa: PLC0415  Most commands need no judge.

        return Taught.model_validate(self.content)


class TaughtCall(Owned):
    """A call that the judge has learned a criterion from. It never tests that judge again, even after an undo."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+")
    result = models.ForeignKey(Result, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    distilled = models.CharField(max_length=16, blank=True, help_text="A digest of the verdict that an LLM last read.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["result", "key"], name="one_taught_call_per_criterion")]
