from django.contrib.postgres.fields import ArrayField
from django.db import models

from cohorts.models import Cohort
from qaproject.workspaces.models import Owned
from scoring.models import Result


class Change(models.Model):
    """Calls that joined or left a cohort's figures and are not folded into the tallies yet.

    Database triggers write these in the same transaction as the change, so no writer can forget to.
    """

    workspace_id = models.UUIDField()
    cohort_id = models.UUIDField()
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
    """A facet's totals over one UTC bucket. Decimals keep adding and subtracting exact."""

    pk = models.CompositePrimaryKey("cohort_id", "span", "kind", "bucket", "facet")
    workspace_id = models.UUIDField()
    cohort_id = models.UUIDField()
    span = models.IntegerField(help_text="The bucket's length in seconds.")
    kind = models.CharField(max_length=20)
    bucket = models.DateTimeField()
    facet = models.TextField(db_collation="C")
    calls = models.BigIntegerField()
    weight = models.DecimalField(max_digits=40, decimal_places=6)
    measured = models.DecimalField(max_digits=40, decimal_places=6, help_text="The weight of calls with an amount.")
    total = models.DecimalField(max_digits=50, decimal_places=10, help_text="Amounts times weights.")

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
