from datetime import datetime
from functools import cached_property
from typing import Self
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Case, F, Q, When
from django.utils import timezone

from cohorts.calls.models import Call, deletion_trigger
from cohorts.eligibility import SkipReason
from cohorts.models import Cohort
from qaproject.common.change_times import touch_trigger
from qaproject.workspaces.models import Owned, Workspace
from scoring.judge.corrected_findings import CorrectedFinding, with_corrections
from scoring.judge.verdicts import Judgement
from scoring.statistics.threshold import passes
from scoring.triggers import RESULT_SHARE, SKIP_SHARE, rollup_triggers

# A result passes when its standing reaches the threshold. These two lie outside every threshold.
ALWAYS_FAILS, ALWAYS_PASSES = -1.0, 101.0
STANDING = Case(
    When(override="pass", then=ALWAYS_PASSES),
    When(override="fail", then=ALWAYS_FAILS),
    default=Case(When(critical_failure=True, then=ALWAYS_FAILS), default=F("weighted_score")),
)
UNJUDGED_RANK = 9_000_000
# A fixed order that has nothing to do with a result's content, for random draws that need no scan.
SHUFFLED = models.Func(F("id"), function="uuid_hash", output_field=models.IntegerField())


def standing_of(judgement: Judgement) -> float | None:
    return ALWAYS_FAILS if judgement.critical_failure else judgement.weighted_score


def with_verdict(passed: bool, threshold: float, column: str = "standing") -> Q:
    return Q(**{f"{column}__{'gte' if passed else 'lt'}": threshold})


class Status(models.TextChoices):
    PENDING = "pending"
    SCORED = "scored"
    PROVISIONAL = "provisional"
    ERROR = "error"


class JudgeKind(models.TextChoices):
    LLM = "llm", "LLM"
    OFFLINE = "offline"


class ResultQuerySet(models.QuerySet["Result"]):
    def of(self, workspace: Workspace | UUID) -> Self:
        return self.filter(workspace=workspace, cohort__deleting=False)

    def scored(self) -> Self:
        """The only results that count in any figure."""
        return self.filter(status=Status.SCORED)

    def locked(self) -> Self:
        """Writers lock results in id order, and before their jobs, so that they cannot deadlock."""
        return self.order_by("pk").select_for_update(of=["self"])


class Result(Owned):
    """One call in one cohort. The columns repeat its evaluation as corrected, so lists and rollups never open that."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="results", db_index=False)
    call = models.ForeignKey(Call, models.CASCADE, related_name="results", db_index=False)
    call_time = models.DateTimeField()
    draw = models.FloatField()
    chance = models.FloatField(help_text="The call's chance of being sampled, above 0 and up to 1.")
    kept_share = models.FloatField(default=1, help_text="What a limit left of that chance. It is already part of it.")
    status = models.CharField(max_length=12, choices=Status, default=Status.PENDING)
    error = models.TextField(blank=True, help_text="Why the last attempt failed. An earlier evaluation still stands.")

    evaluation = models.OneToOneField("Evaluation", models.DO_NOTHING, null=True, related_name="+")
    judge = models.CharField(max_length=10, choices=JudgeKind, null=True)  # noqa: DJ001
    model = models.CharField(max_length=255, blank=True)
    judge_version = models.CharField(max_length=32, blank=True)
    rubric_version = models.PositiveIntegerField(null=True)
    score = models.FloatField(null=True)
    weighted_score = models.FloatField(null=True)
    critical_failure = models.BooleanField(default=False)
    resolved = models.BooleanField(null=True)
    reading_rank = models.IntegerField(default=UNJUDGED_RANK, help_text="Lowest first in the reading queue.")
    facets = ArrayField(models.TextField(), default=list)
    amounts = ArrayField(models.DecimalField(max_digits=16, decimal_places=4, null=True), default=list)
    question_groups = ArrayField(models.UUIDField(), null=True, help_text="One per question; null until grouped.")
    theme_facets = ArrayField(models.TextField(), default=list, db_default=[])
    themes_due = models.BooleanField(default=True, db_default=True)
    scored_at = models.DateTimeField(null=True)
    touched_at = models.DateTimeField(default=timezone.now, help_text="A trigger sets it on every write.")

    override = models.CharField(max_length=4, choices=[("pass", "Pass"), ("fail", "Fail")], null=True)  # noqa: DJ001
    override_note = models.TextField(max_length=2000, blank=True)
    note_is_internal = models.BooleanField(default=False, help_text="Viewers are not shown `override_note`.")
    override_by = models.CharField(max_length=255, blank=True)
    override_at = models.DateTimeField(null=True)
    corrections = models.JSONField(default=list, help_text="Repeats the corrections that stand in its history.")
    reviewed_by = models.CharField(max_length=255, blank=True)
    reviewed_at = models.DateTimeField(null=True, help_text="Set while a mark or a correction stands.")

    judge_standing = models.FloatField(null=True, help_text="The standing without marks and corrections.")
    # The verdict is defined here, once. It holds no threshold, so moving that rewrites no row.
    standing = models.GeneratedField(expression=STANDING, output_field=models.FloatField(), db_persist=True)

    objects = ResultQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["call", "cohort"], name="one_result_per_call_and_cohort"),
            models.CheckConstraint(condition=Q(chance__gt=0, chance__lte=1), name="chance_is_a_probability"),
        ]
        indexes = [
            models.Index(fields=["cohort", "id"], name="result_by_arrival"),
            models.Index(fields=["cohort", "call_time", "id"], name="result_by_time"),
            # With the standing, a list of one verdict passes over the other without reading its rows.
            models.Index(fields=["cohort", "reading_rank", "id", "standing"], name="result_reading_queue"),
            models.Index(fields=["cohort", "weighted_score", "id", "standing"], name="result_by_score"),
            models.Index(fields=["cohort", "rubric_version", "call_time"], name="result_by_rubric"),
            models.Index(fields=["cohort", "scored_at"], condition=Q(status="scored"), name="result_last_scored"),
            models.Index(fields=["cohort", "status"], condition=~Q(status="scored"), name="result_unfinished"),
            models.Index(fields=["cohort", "standing", "resolved", "critical_failure"], name="result_by_outcome"),
            models.Index(
                fields=["cohort", "judge_standing", "override", "status"],
                condition=Q(override__isnull=False),
                name="result_overridden",
            ),
            models.Index(fields=["cohort"], condition=Q(reviewed_at__isnull=False), name="result_reviewed"),
            models.Index(
                fields=["cohort", "id"], condition=Q(status="scored", question_groups=None), name="result_ungrouped"
            ),
            models.Index("cohort", SHUFFLED, "judge_standing", condition=Q(status="scored"), name="result_shuffled"),
            models.Index(fields=["cohort"], condition=Q(kept_share__lt=1), name="result_cut_short"),
            GinIndex(fields=["facets"], name="result_facets"),
            GinIndex(fields=["question_groups"], name="result_question_groups"),
            GinIndex(fields=["theme_facets"], name="result_theme_facets"),
            models.Index(
                fields=["cohort", "id"], condition=Q(status="scored", themes_due=True), name="result_themes_due"
            ),
            models.Index(fields=["cohort", "touched_at"], name="result_by_change"),
        ]
        triggers = [
            *rollup_triggers(RESULT_SHARE),
            touch_trigger(unseen=("theme_facets", "themes_due"), generated=("standing",)),
            deletion_trigger("call_id, id, cohort_id"),
        ]

    @property
    def updated_at(self) -> datetime:
        standings = self.standing, self.judge_standing
        return max([self.touched_at, *(each.at for each in self.cohort.past_rereadings if each.alters(*standings))])

    @property
    def passed(self) -> bool | None:
        return passes(self.standing, self.cohort.pass_threshold)

    @property
    def ai_passed(self) -> bool | None:
        return passes(self.judge_standing, self.cohort.pass_threshold)

    @property
    def ai_judgement(self) -> Judgement | None:
        """The judge's own, for whatever measures the judge."""
        return self.evaluation.judgement.named_by(self.cohort.rubric) if self.evaluation else None

    @property
    def judgement(self) -> Judgement | None:
        return with_corrections(own, self.corrected_findings) if (own := self.ai_judgement) else None

    @property
    def corrected_findings(self) -> list[CorrectedFinding]:
        return [CorrectedFinding.model_validate(each) for each in self.corrections]

    def note_for(self, *, internal: bool) -> str:
        """`internal` says whether the reader may see internal comments."""
        return self.override_note if internal or not self.note_is_internal else ""


class Evaluation(Owned):
    """One judging of a result. Never changed: re-scoring adds another."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="evaluations")
    rubric_version = models.PositiveIntegerField()
    judge = models.CharField(max_length=10, choices=JudgeKind)
    model = models.CharField(max_length=255, blank=True)
    judge_version = models.CharField(max_length=32, blank=True, help_text="Empty for the judges of 0.1.0.")
    provisional = models.BooleanField(default=False)
    content = models.JSONField()
    replies = models.JSONField(default=list, help_text="The LLM's raw replies, one per part of the call.")
    request_digest = models.CharField(max_length=64, blank=True, help_text="The same request reuses the replies.")
    prompt_tokens = models.PositiveIntegerField(default=0)
    completion_tokens = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    @cached_property
    def judgement(self) -> Judgement:
        return Judgement.model_validate(self.content)

    @property
    def raw_response(self) -> str:
        return "\n".join(self.replies)


class Skip(Owned):
    """Why a cohort has no result for a call. Once a backfill is done, every call has one or the other."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="skips", db_index=False)
    call = models.ForeignKey(Call, models.CASCADE, related_name="skips", db_index=False)
    call_time = models.DateTimeField()
    draw = models.FloatField()
    agent = models.CharField(max_length=255, blank=True, default="")
    agent_version = models.CharField(max_length=255, blank=True, default="")
    reason = models.CharField(max_length=20, choices=SkipReason)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "cohort"], name="one_skip_per_call_and_cohort")]
        indexes = [models.Index(fields=["cohort", "reason", "call_time", "id"], name="skip_by_reason")]
        triggers = rollup_triggers(SKIP_SHARE)


class Correction(Owned):
    """What a reviewer heard in a turn. The call keeps its text, and the correction lapses if that is replaced."""

    call = models.ForeignKey(Call, models.CASCADE, related_name="corrections", db_index=False)
    turn = models.PositiveIntegerField()
    original = models.TextField(blank=True)
    text = models.TextField(blank=True)
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "turn"], name="one_correction_per_turn")]


class DeletedResult(Owned):
    """The place in a weekly maximum that a deleted call still takes. Nothing else of the call is kept."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+", db_index=False)
    call_time = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["cohort", "call_time"], name="deleted_result_by_time")]
