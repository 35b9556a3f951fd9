from datetime import timedelta
from typing import Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from cohorts.models import Cohort, validate_finite
from cohorts.tags import TAGS
from qaproject.workspaces.models import Owned, Workspace
from scoring.notifications.alerts.metrics import KINDS, Comparator, Kind, Metric, Shape, span

LONGEST_WINDOW_MINUTES = 30 * 24 * 60
THEME_KEY = "theme:"


class AlertQuerySet(models.QuerySet["Alert"]):
    def of(self, workspace: Workspace) -> Self:
        return self.filter(workspace=workspace, cohort__deleting=False).select_related("cohort")


class Alert(Owned):
    name = models.CharField(max_length=100)
    enabled = models.BooleanField(default=True)
    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="alerts")
    metric = models.CharField(max_length=30, choices=Metric)
    criterion = models.CharField(max_length=255, blank=True, help_text="A criterion's key.")
    tag = models.CharField(max_length=255, blank=True)
    comparator = models.CharField(max_length=2, choices=Comparator, blank=True)
    threshold = models.FloatField(null=True, blank=True, validators=[validate_finite, MinValueValidator(0)])
    window_minutes = models.PositiveIntegerField(
        default=60, validators=[MinValueValidator(1), MaxValueValidator(LONGEST_WINDOW_MINUTES)]
    )
    min_calls = models.PositiveIntegerField(default=1, help_text="With fewer calls in the window, nothing fires.")

    watching_since = models.DateTimeField(default=timezone.now, editable=False)
    checked_at = models.DateTimeField(null=True, editable=False)
    reading = models.TextField(blank=True, editable=False, help_text="What the last check found.")
    undecided = models.BooleanField(default=True, editable=False, help_text="The last check could not tell.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = AlertQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        errors = {
            name: "This metric needs it."
            for name in self.kind.fields
            if getattr(self, name) is None or getattr(self, name) == ""
        }
        if self.kind.shape in (Shape.AVERAGE, Shape.RATE) and (self.threshold or 0) > 100:
            errors["threshold"] = "Scores and rates run from 0 to 100."
        if self.enabled and (fault := self.fault_in_rubric):
            errors["criterion" if self.criterion else "tag" if self.tag else "metric"] = fault
        if errors:
            raise ValidationError(errors)

    @property
    def fault_in_rubric(self) -> str | None:
        """Why the cohort's rubric can never make this alert fire."""
        if self.criterion and not self.cohort.criteria.filter(key=self.criterion).exists():
            return f"“{self.cohort}” has no criterion named “{self.criterion_name}”."
        if self.metric == Metric.CRITICAL_FAILURE and not self.cohort.rubric.has_critical_part:
            return f"“{self.cohort}” has no critical criterion, metric or tag."
        if self.tag and not (self.cohort.step_review_enabled or self.tag in self.cohort.rubric.possible_critical_tags):
            return f"“{self.cohort}” does not review steps, so its calls get no such tag."
        if self.tag and not self.cohort.step_prompt and self.tag not in TAGS:
            return f"“{self.cohort}” gives no tag {self.tag}. Its tags are {', '.join(TAGS)}."
        return None

    @property
    def criterion_name(self) -> str:
        """A criterion that has been removed keeps the name that it last had."""
        versions = self.cohort.versions.order_by("-number") if self.criterion else ()
        names = (each.name for version in versions for each in version.rubric.criteria if each.key == self.criterion)
        return next(names, self.criterion)

    @property
    def kind(self) -> Kind:
        return KINDS[self.metric]

    @property
    def window(self) -> timedelta:
        return timedelta(minutes=self.window_minutes)

    @property
    def subject(self) -> str:
        return self.kind.subject.format(criterion=self.criterion_name, tag=self.tag)

    @property
    def limit(self) -> str:
        return f"{self.get_comparator_display()} {self.figure(self.threshold or 0)}"

    @property
    def rule(self) -> str:
        condition = self.subject if self.kind.shape is Shape.EVENT else f"{self.subject} is {self.limit}"
        if self.metric == Metric.WORSE_RELEASE:
            return condition
        return f"{condition} in the last {span(self.window_minutes)}"

    def figure(self, number: float) -> str:
        return f"{number:,.10g}{'%' if self.kind.shape is Shape.RATE else ''}"


class Incident(Owned):
    """From an alert's one message to its one all-clear. It quotes nothing from a call."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="incidents", db_index=False)
    key = models.TextField(blank=True, help_text="Tells apart one alert's incidents of different releases.")
    summary = models.TextField()
    value = models.FloatField(null=True)
    calls = models.PositiveIntegerField(null=True)
    path = models.TextField(help_text="The page that shows the calls.")
    opened_at = models.DateTimeField()
    clear_since = models.DateTimeField(null=True)
    resolved_at = models.DateTimeField(null=True)
    resolution = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["alert", "key"], condition=Q(resolved_at=None), name="one_open_incident")
        ]
        indexes = [
            models.Index(fields=["alert", "id"], name="incident_by_alert"),
            models.Index(fields=["workspace", "id"], name="incident_by_workspace"),
        ]

    @property
    def page_name(self) -> str:
        return "Theme" if self.key.startswith(THEME_KEY) else "Releases" if self.key else "Calls"
