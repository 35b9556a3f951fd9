from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.workspaces.models import Owned
from scoring.judge.corrected_findings import FindingKind
from scoring.models import Result


class Change(models.Model):
    """Calls that joined or left a cohort's figures and are not folded into the tallies yet.

    Database triggers write these in the same transaction as the change, so no writer can forget to.
    """

    workspace_id = models.UUIDField()
    cohort_id = models.UUIDField()
    agent_key = models.BigIntegerField(default=0)
    version_key = models.BigIntegerField(default=0)
    judging_key = models.BigIntegerField(default=0)
    call_time = models.DateTimeField()
    calls = models.IntegerField(help_text="Negative for calls that left.")
    chance = models.FloatField()
    facets = ArrayField(models.TextField())
    amounts = ArrayField(models.DecimalField(max_digits=16, decimal_places=4, null=True), null=True)
    standing = models.FloatField(null=True)
    judge_standing = models.FloatField(null=True)
    resolved = models.BooleanField(null=True)
    question_groups = ArrayField(models.UUIDField(), null=True)

    class Meta:
        db_table = "insights_change"
        indexes = [models.Index(fields=["cohort_id", "id"], name="change_by_cohort")]


class Tally(models.Model):
    """A facet's totals over one UTC bucket. Decimals keep adding and subtracting exact.

    Each call counts twice: in a row for its agent, version and judging, and in one for the cohort, whose keys are 0.
    """

    pk = models.CompositePrimaryKey(
        "cohort_id", "agent_key", "span", "kind", "bucket", "version_key", "judging_key", "facet"
    )
    workspace_id = models.UUIDField()
    cohort_id = models.UUIDField()
    agent_key = models.BigIntegerField()
    version_key = models.BigIntegerField()
    judging_key = models.BigIntegerField()
    span = models.IntegerField(help_text="The bucket's length in seconds.")
    kind = models.CharField(max_length=20)
    bucket = models.DateTimeField()
    facet = models.TextField(db_collation="C")
    calls = models.BigIntegerField()
    weight = models.DecimalField(max_digits=40, decimal_places=6)
    measured = models.DecimalField(max_digits=40, decimal_places=6, help_text="The weight of calls with an amount.")
    total = models.DecimalField(max_digits=50, decimal_places=10, help_text="Amounts times weights.")
    squared_weight = models.DecimalField(max_digits=60, decimal_places=12)
    squared_total = models.DecimalField(max_digits=70, decimal_places=14, help_text="Squared amounts times weights.")

    class Meta:
        db_table = "insights_tally"


class QuestionGroup(Owned):
    cohort = models.ForeignKey(Cohort, models.CASCADE, db_index=False)
    vector_sum = models.BinaryField()
    embedding_model = models.CharField(max_length=1000)
    size = models.PositiveIntegerField(help_text="Questions in the vector sum.")
    name = models.CharField(max_length=255, blank=True, help_text="From the LLM.")
    named_at_size = models.PositiveIntegerField(default=0)
    grown_at = models.DateTimeField()

    class Meta:
        db_table = "insights_questiongroup"
        indexes = [
            models.Index(fields=["cohort", "-size"], name="group_by_size"),
            models.Index(fields=["cohort", "-grown_at"], name="group_by_recency"),
        ]


class GroupedQuestion(Owned):
    group = models.ForeignKey(QuestionGroup, models.CASCADE, related_name="questions", db_index=False)
    result = models.ForeignKey(Result, models.CASCADE, related_name="+")
    text = models.TextField()
    wording = models.UUIDField(null=True, help_text="A hash of its plain wording, its cohort and the embedding model.")

    class Meta:
        db_table = "insights_groupedquestion"
        indexes = [
            models.Index(fields=["group", "-id"], name="question_by_group"),
            models.Index(fields=["wording"], name="question_by_wording"),
        ]


class OnResult(Owned):
    """Written only while its result is locked, and deleted with it."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+")
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class CorrectionQuerySet(models.QuerySet["FindingCorrection"]):
    def standing_on(self, cohort: Cohort, key: str) -> Self:
        """People's present verdicts on one criterion, confirmations included: one for each result, oldest first."""
        return self.filter(cohort=cohort, kind=FindingKind.CRITERION, key=key, stands=True).order_by("pk")


class FindingCorrection(OnResult):
    """One line of a result's history. A later one on the same finding replaces it, and then only `stands` changes."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="history")
    kind = models.CharField(max_length=10, choices=[(kind.value, kind.value) for kind in FindingKind])
    key = models.CharField(max_length=255, blank=True, help_text="A criterion's key or a tag.")
    verdict = models.CharField(max_length=14, null=True, help_text="Null withdraws.")  # noqa: DJ001
    judge_verdict = models.CharField(max_length=14, blank=True, help_text="What the judge said at the time.")
    turns = ArrayField(models.PositiveIntegerField(), default=list)
    digests = ArrayField(models.CharField(max_length=16), default=list, help_text="Of the words that it rests on.")
    note = models.TextField(blank=True)
    rubric_version = models.PositiveIntegerField(help_text="The rubric whose wording it answers.")
    moved = models.BooleanField(default=False, help_text="Repeats an earlier line, with its turns in a resent call.")
    stands = models.BooleanField()

    objects = CorrectionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cohort", "kind", "key", "result"], condition=Q(stands=True), name="one_correction_stands"
            )
        ]
        indexes = [
            models.Index(fields=["cohort", "key", "verdict", "id"], condition=Q(stands=True), name="correction_newest")
        ]


class Comment(OnResult):
    result = models.ForeignKey(Result, models.CASCADE, related_name="comments")
    text = models.TextField()
    internal = models.BooleanField(default=True, help_text="Viewers are not shown it.")


class Dispute(OnResult):
    """Someone's objection to a call's verdict, or to that of one criterion."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="disputes")
    key = models.CharField(max_length=255, blank=True, help_text="The criterion's. Empty for the whole call.")
    verdict = models.CharField(max_length=14, help_text="The one that is disputed.")
    reason = models.TextField()
    final_verdict = models.CharField(max_length=14, blank=True)
    reply = models.TextField(blank=True)
    settled_by = models.CharField(max_length=255, blank=True)
    settled_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["cohort", "result", "key", "author"], condition=Q(settled_at=None), name="one_open_dispute"
            )
        ]


class Visit(Owned):
    """When a reviewer last had a sheet open, and where it stood in the list that they came from."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+", db_index=False)
    result = models.ForeignKey(Result, models.CASCADE, related_name="+", db_index=False)
    reviewer = models.CharField(max_length=255)
    opened_at = models.DateTimeField()
    listed_at = models.DateTimeField(help_text="When that list was opened, which tells one list from another.")
    place = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["result", "reviewer"], name="one_visit_per_reviewer")]
        indexes = [models.Index(fields=["cohort", "opened_at"], name="visit_by_time")]
