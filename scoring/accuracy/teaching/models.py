from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from cohorts.models import Cohort
from cohorts.save import hold_cohorts
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Owned
from scoring.models import Result


class Run(Leased, Owned):
    """An admin's request to teach some criteria. The latest of a cohort stays, to tell how it ended."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+")
    keys = ArrayField(models.CharField(max_length=255))
    author = models.CharField(max_length=255)
    notes = models.JSONField(default=dict, help_text="What came of each criterion, by its key.")
    error = models.TextField(blank=True)


class Preparation(Leased, Owned):
    """A request to encode a cohort's calls for the Teach page: those with verdicts, and some to ask about."""

    cohort = models.OneToOneField(Cohort, models.CASCADE, related_name="+")
    key = models.CharField(max_length=255, default="", help_text="The criterion whose verdicts come first.")
    wanted = models.IntegerField(default=0, help_text="How many more pieces to add from calls taken at random.")
    error = models.TextField(blank=True)

    def hold_parents(self) -> None:
        """It writes rows that a call's deletion removes."""
        hold_cohorts(self.cohort.workspace, changing=False)


class Encoding(Owned):
    """A call as the numbers that the offline judge learns from, kept because they are slow to work out."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+")
    result = models.OneToOneField(Result, models.CASCADE, related_name="+")
    encoder = models.CharField(max_length=1000)
    digest = models.CharField(max_length=16, help_text="Of the words that were encoded.")
    pieces = models.PositiveIntegerField()
    records = models.BinaryField()
    in_pool = models.BooleanField(default=False, help_text="The Teach page may ask about it.")


class Answer(Owned):
    """Whether one turn shows a verdict, as answered on the Teach page. A yes is also saved as a correction."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+", db_index=False)
    result = models.ForeignKey(Result, models.CASCADE, related_name="+")
    key = models.CharField(max_length=255)
    rubric_version = models.PositiveIntegerField()
    verdict = models.CharField(max_length=14)
    turn = models.PositiveIntegerField()
    digest = models.CharField(max_length=16, help_text="Of the turn's words.")
    shows = models.BooleanField(null=True, help_text="Null if it was skipped.")
    agreement = models.FloatField(null=True, help_text="The judge's outlook, once this was answered.")
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["cohort", "key", "id"], name="answer_by_criterion")]


class Lesson(Owned):
    """A sentence that an LLM distilled from verdicts. It is in use while the cohort's Teaching holds its text."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="lessons")
    key = models.CharField(max_length=255)
    rubric_version = models.PositiveIntegerField()
    text = models.TextField()
    contradicts = ArrayField(models.UUIDField(), default=list, help_text="Lessons that the LLM says it goes against.")
    rejected = models.BooleanField(default=False)


class LessonSource(Owned):
    lesson = models.ForeignKey(Lesson, models.CASCADE, related_name="sources")
    result = models.ForeignKey(Result, models.CASCADE, related_name="+")
    verdict = models.CharField(max_length=14, help_text="The reviewer's, when the lesson was drawn from it.")
