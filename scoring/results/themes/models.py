from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.workspaces.models import Owned, Workspace
from scoring.models import Result

SHOWN_FROM = 3


class State(models.TextChoices):
    OPEN = "open"
    FIXED = "fixed"
    REGRESSED = "regressed"
    IGNORED = "ignored"


class ThemeQuerySet(models.QuerySet["Theme"]):
    def of(self, workspace: Workspace) -> Self:
        return self.filter(workspace=workspace, cohort__deleting=False)

    def titled(self) -> Self:
        return self.select_related("typical")

    def to_fix(self) -> Self:
        shown = self.filter(calls__gte=SHOWN_FROM, merged_into=None, cohort__deleting=False)
        return shown.filter(ignored=False).exclude(status=State.FIXED)

    def surviving(self, theme_id: object) -> "Theme | None":
        """The id of a merged theme keeps working, and leads to the theme that holds its calls."""
        theme = self.select_related("typical", "merged_into__typical").filter(pk=theme_id).first()
        return theme and (theme.merged_into or theme)


class Theme(Owned):
    """One thing that goes wrong in a cohort's calls. It holds no words of a call, so it can outlive them."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="themes")
    source = models.CharField(max_length=300, help_text="criterion:KEY, metric:NAME, tag:TAG, tool or transfer.")
    label = models.TextField(help_text="Its title while it has no better one.")
    typical = models.ForeignKey("Occurrence", models.SET_NULL, null=True, related_name="+", help_text="Lends a title.")
    name = models.CharField(max_length=200, blank=True, help_text="The title that a person gave it.")
    severity = models.SmallIntegerField(default=2, help_text="1 is minor, 2 major and 3 critical.")
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="merged")
    ignored = models.BooleanField(default=False)
    fix_marked_at = models.DateTimeField(null=True)
    criterion_key = models.CharField(max_length=255, blank=True, help_text="The criterion that watches for it.")
    edited_at = models.DateTimeField(null=True, help_text="When a person last changed it.")

    # As of the last review.
    calls = models.PositiveIntegerField(default=0)
    shown_at = models.DateTimeField(null=True, help_text="When it first had enough calls to be shown.")
    status = models.CharField(max_length=10, choices=State, default=State.OPEN, help_text="What its rates say.")
    status_changed_at = models.DateTimeField(null=True)

    objects = ThemeQuerySet.as_manager()

    def __str__(self) -> str:
        return self.title

    @property
    def title(self) -> str:
        return self.name or (self.typical.title if self.typical else "") or self.label

    @property
    def plain_title(self) -> str:
        """For logs and alerts, which outlive calls and so quote none."""
        return self.name or self.label

    @property
    def state(self) -> State:
        return State.IGNORED if self.ignored else State(self.status)

    def get_absolute_url(self) -> str:
        return f"{self.workspace.get_absolute_url()}themes/{self.pk}/"


class Variant(Owned):
    """One way in which a theme shows: at one step, with one tool, in like words. A split moves variants."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+")
    theme = models.ForeignKey(Theme, models.CASCADE, related_name="variants", help_text="A merge leaves this alone.")
    source = models.CharField(max_length=300)
    family = models.UUIDField(help_text="A hash of the cohort and of what its failures have in common.")
    step = models.CharField(max_length=255, blank=True)
    tool = models.CharField(max_length=255, blank=True)
    vector_sum = models.BinaryField(help_text="Empty where the wording plays no part.")
    embedding_model = models.CharField(max_length=1000, blank=True)
    size = models.PositiveIntegerField(default=0, help_text="Failures that have ever joined it.")
    grown_at = models.DateTimeField(default=timezone.now)
    moving = models.BooleanField(default=False, help_text="Some of its calls are still in the theme that it left.")

    class Meta:
        indexes = [
            models.Index(fields=["family", "-size"], name="variant_by_size"),
            models.Index(fields=["family", "-grown_at"], name="variant_by_recency"),
            models.Index(fields=["cohort"], condition=Q(moving=True), name="variant_moving"),
        ]


class Occurrence(Owned):
    """A variant in one call. It goes with the call."""

    theme = models.ForeignKey(Theme, models.CASCADE, related_name="occurrences", db_index=False)
    variant = models.ForeignKey(Variant, models.CASCADE, related_name="occurrences", db_index=False)
    result = models.ForeignKey(Result, models.CASCADE, related_name="occurrences")
    call_time = models.DateTimeField()
    turns = ArrayField(models.IntegerField(), default=list)
    step = models.CharField(max_length=255, blank=True)
    tool = models.CharField(max_length=255, blank=True)
    title = models.TextField(blank=True)
    reason = models.TextField()
    severity = models.SmallIntegerField(null=True, help_text="The gravest of its effects, as a theme's.")
    effects = ArrayField(models.TextField(), default=list, help_text="The criteria, metrics and tags that it explains.")

    class Meta:
        indexes = [
            models.Index(fields=["theme", "-call_time"], name="occurrence_by_time"),
            models.Index(fields=["variant", "theme"], name="occurrence_by_variant"),
        ]


class Shift(Owned):
    """A clear fall or rise in a theme's rate, with the figures as they stood when the test found it."""

    theme = models.ForeignKey(Theme, models.CASCADE, related_name="shifts")
    fell = models.BooleanField()
    agent = models.CharField(max_length=255, null=True, help_text="Null for every agent.")  # noqa: DJ001
    version = models.CharField(max_length=255, blank=True, help_text="Empty when it came with a day.")
    since = models.DateTimeField(help_text="The version's first call, or that day.")
    seen_until = models.DateTimeField(help_text="The cohort's latest call when it was found.")
    rate_before = models.FloatField()
    rate_after = models.FloatField()
    calls_before = models.PositiveIntegerField()
    calls_after = models.PositiveIntegerField()

    class Meta:
        ordering = ["since", "id"]


class DueReview(Owned):
    """Exists while a cohort's themes have changed since their rates were last tested."""

    cohort = models.OneToOneField(Cohort, models.CASCADE, related_name="+")

    @staticmethod
    def ask_for(cohort: Cohort) -> None:
        due = DueReview(workspace_id=cohort.workspace_id, cohort=cohort)
        DueReview.objects.bulk_create([due], ignore_conflicts=True)
