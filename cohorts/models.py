import math
import secrets
from functools import cached_property
from typing import Any, ClassVar

import pydantic
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from cohorts.calls.transcript import field_errors
from cohorts.conditions import Condition
from cohorts.rereadings import Rereading
from cohorts.rubric import CRITICAL_TAGS, METRICS, RULE, Examples, Rubric
from qaproject.workspaces.models import Owned

CONDITIONS = pydantic.TypeAdapter(list[Condition])
MAX_FILTERS = 50


def validate_finite(number: float) -> None:
    if not math.isfinite(number):
        raise ValidationError("Enter a number.")


PERCENT: list[Any] = [validate_finite, MinValueValidator(0), MaxValueValidator(100)]
WEIGHT: list[Any] = [validate_finite, MinValueValidator(0), MaxValueValidator(1000)]
SECONDS: list[Any] = [validate_finite, MinValueValidator(0)]


def _validate(shape: pydantic.TypeAdapter[Any], given: object) -> None:
    try:
        shape.validate_python(given)
    except pydantic.ValidationError as error:
        faults = field_errors(error, "value").items()
        raise ValidationError([f"{field}: {' '.join(messages)}" for field, messages in faults]) from None


def validate_filters(filters: Any) -> None:
    _validate(CONDITIONS, filters)
    if len(filters) > MAX_FILTERS:
        raise ValidationError(f"A cohort may have {MAX_FILTERS} fact filters.")


def validate_rule(rule: object) -> None:
    _validate(RULE, rule)


def validate_examples(examples: object) -> None:
    _validate(pydantic.TypeAdapter(Examples), examples)


def no_examples() -> dict[str, list[str]]:
    return {"pass": [], "fail": []}


def default_critical_tags() -> list[str]:
    return list(CRITICAL_TAGS)


def new_sample_key() -> str:
    return secrets.token_hex(16)


def new_criterion_key() -> str:
    return secrets.token_hex(6)


def names_field(help_text: str) -> Any:
    return ArrayField(models.CharField(max_length=255), default=list, blank=True, help_text=help_text)


class LivingCohorts(models.Manager["Cohort"]):
    def get_queryset(self) -> models.QuerySet["Cohort"]:
        return super().get_queryset().filter(deleting=False)


class Cohort(Owned):
    name = models.CharField(max_length=255)
    enabled = models.BooleanField(default=True, help_text="While off, no call is scored or charged.")
    agents = names_field("Leave empty for all agents.")
    agent_versions = names_field("Leave empty for all versions.")
    start_date = models.DateField(null=True, blank=True, help_text="In the workspace's time zone.")
    end_date = models.DateField(null=True, blank=True, help_text="This day is included.")
    min_duration_seconds = models.FloatField(
        "shortest call (seconds)", default=15, null=True, blank=True, validators=SECONDS
    )
    max_duration_seconds = models.FloatField("longest call (seconds)", null=True, blank=True, validators=SECONDS)
    include_voicemail = models.BooleanField(default=False)
    disconnection_reasons = names_field("A platform's own end reasons, or their kinds. Leave empty for all.")
    extraction_filters = models.JSONField(default=list, blank=True, validators=[validate_filters])
    sample_rate = models.FloatField("sample rate (%)", default=100, validators=PERCENT)
    boost_new_versions = models.BooleanField(
        "sample every call after a release",
        default=False,
        help_text="For a week after a new agent version appears. The weekly maximum and spend limit still hold.",
    )
    weekly_max = models.PositiveIntegerField(
        "weekly maximum", null=True, blank=True, help_text="The most calls to score from one Monday to the next."
    )
    pass_threshold = models.FloatField(
        default=70, validators=PERCENT, help_text="A call passes with a weighted score of this or more."
    )
    step_review_enabled = models.BooleanField("review each step", default=True)
    step_prompt = models.TextField(
        max_length=20_000, blank=True, help_text="Your own tags and fields. Leave empty for the default tags."
    )
    context = models.TextField(
        "facts about the business",
        max_length=20_000,
        blank=True,
        help_text="Hours, prices and policies. The judge checks the agent against them.",
    )
    critical_tags = ArrayField(
        models.CharField(max_length=100),
        size=50,
        default=default_critical_tags,
        blank=True,
        help_text="Any of these tags fails a call, whatever its score.",
    )
    judge_model = models.CharField(
        max_length=255, blank=True, help_text="Replaces the model of the workspace's own judge for this cohort."
    )
    rescore_window_days = models.PositiveSmallIntegerField(
        "re-score window (days)", default=7, help_text="After a rubric change, calls this recent are scored again."
    )

    rubric_version = models.PositiveIntegerField(default=0, editable=False)
    sample_key = models.CharField(max_length=32, default=new_sample_key, editable=False)
    matching_digest = models.CharField(max_length=64, editable=False)
    boost_since = models.DateTimeField(null=True, editable=False)
    rereadings = models.JSONField(default=list, editable=False)
    deleting = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects: ClassVar[LivingCohorts] = LivingCohorts()
    with_deleting: ClassVar[models.Manager["Cohort"]] = models.Manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "name"], condition=models.Q(deleting=False), name="one_cohort_per_name"
            )
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        errors = {}
        if self.start_date and self.end_date and self.start_date > self.end_date:
            errors["end_date"] = "The end date is before the start date."
        if self.max_duration_seconds is not None and self.max_duration_seconds < (self.min_duration_seconds or 0):
            errors["max_duration_seconds"] = f"This is below the shortest call, {self.min_duration_seconds:g} seconds."
        if Cohort.objects.filter(workspace=self.workspace_id, name=self.name).exclude(pk=self.pk).exists():
            errors["name"] = "Another cohort has this name."
        if errors:
            raise ValidationError(errors)

    @property
    def conditions(self) -> list[Condition]:
        return CONDITIONS.validate_python(self.extraction_filters)

    @property
    def past_rereadings(self) -> list[Rereading]:
        return [Rereading.model_validate(each) for each in self.rereadings]

    @cached_property
    def rubric(self) -> Rubric:
        return self.rubric_at(self.rubric_version)

    def rubric_at(self, number: int) -> Rubric:
        return self.versions.get(number=number).rubric


class CohortPart(Owned):
    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.workspace_id = self.cohort.workspace_id  # type: ignore[attr-defined]
        super().save(*args, **kwargs)


class Criterion(CohortPart):
    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="criteria")
    key = models.CharField(
        max_length=255, default=new_criterion_key, help_text="Given by CallQA. Send it with a new name to rename."
    )
    name = models.CharField(max_length=255)
    description = models.TextField(max_length=4000, blank=True, help_text="What the agent does on a good call.")
    weight = models.FloatField(default=1, validators=WEIGHT)
    critical = models.BooleanField(default=False, help_text="Failing it fails the call, whatever the score.")
    rule = models.JSONField(null=True, blank=True, validators=[validate_rule])
    examples = models.JSONField(default=no_examples, blank=True, validators=[validate_examples])

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "criteria"
        constraints = [
            models.UniqueConstraint(
                fields=["cohort", "name"], name="one_criterion_per_name", deferrable=models.Deferrable.DEFERRED
            ),
            models.UniqueConstraint(fields=["cohort", "key"], name="one_criterion_per_key"),
        ]

    def __str__(self) -> str:
        return self.name


def metric_choices() -> list[tuple[str, str]]:
    return [(name, kind.label) for name, kind in METRICS.items()]


class MetricSetting(CohortPart):
    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="metrics")
    name = models.CharField("metric", max_length=50, choices=metric_choices)
    weight = models.FloatField(default=1, validators=WEIGHT)
    threshold = models.FloatField(blank=True, validators=PERCENT, help_text="Leave empty for the metric's default.")
    critical = models.BooleanField(default=False, help_text="Failing it fails the call, whatever the score.")

    class Meta:
        ordering = ["id"]
        verbose_name = "metric"
        constraints = [
            models.UniqueConstraint(
                fields=["cohort", "name"], name="one_setting_per_metric", deferrable=models.Deferrable.DEFERRED
            )
        ]

    def __str__(self) -> str:
        return self.get_name_display()

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.threshold is None:
            self.threshold = METRICS[self.name].default_threshold
        super().save(*args, **kwargs)


class RubricVersion(CohortPart):
    """Never changed once written, except that the latest follows a criterion's new name."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    content = models.JSONField()
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cohort", "number"], name="one_rubric_per_number")]

    @property
    def rubric(self) -> Rubric:
        return Rubric.model_validate(self.content)


class Backfill(CohortPart):
    """A cohort's walk through the existing calls, newest first. The row exists while there is more to check."""

    cohort = models.OneToOneField(Cohort, models.CASCADE)
    reached_time = models.DateTimeField(null=True)
    reached_call = models.UUIDField(null=True)
    remaining = models.PositiveIntegerField()
