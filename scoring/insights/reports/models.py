import base64
from datetime import timedelta
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.models import Cohort
from qaproject.common.backoff import Backoff
from qaproject.common.encryption import EncryptedTextField
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Owned, Workspace
from scoring.insights.reports.days import Cadence, Days
from scoring.insights.reports.figures import Figures

LINK_DAYS, LONGEST_LINK_DAYS = 30, 365
LINK_LIFETIME: list[Any] = [MinValueValidator(1), MaxValueValidator(LONGEST_LINK_DAYS)]
MAX_RECIPIENTS = 20


class Contents(Owned):
    """What an admin chooses for one report, or for each that a schedule makes."""

    title = models.CharField(max_length=120, default="Call quality report")
    cohort_ids = ArrayField(models.UUIDField(), default=list, blank=True, help_text="Empty for every cohort.")
    quoting = models.BooleanField(
        "name questions and problems in the calls' own words",
        default=False,
        help_text="Otherwise they get general names, and the report quotes no call unless you add a quote.",
    )
    created_by = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.title

    @property
    def chosen_cohorts(self) -> models.QuerySet[Cohort]:
        cohorts = Cohort.objects.filter(workspace=self.workspace_id).select_related("workspace").order_by("name")
        return cohorts.filter(pk__in=self.cohort_ids) if self.cohort_ids else cohorts


class Report(Leased, Contents):
    """Its figures are written once. The words that it takes from calls are in `Label` and `Quote`."""

    start_date = models.DateField()
    end_date = models.DateField()
    time_zone = models.CharField(max_length=64)
    content = models.JSONField(null=True)
    error = models.TextField(blank=True)
    note = models.TextField(max_length=4000, blank=True, help_text="Your own words, shown above the figures.")

    class Meta(Leased.Meta):
        indexes = [*Leased.Meta.indexes, models.Index(fields=["workspace", "id"], name="report_by_time")]

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.workspace.slug, self.pk])

    @property
    def days(self) -> Days:
        return Days(self.start_date, self.end_date)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def pending(self) -> bool:
        return self.content is None and not self.error

    @cached_property
    def figures(self) -> Figures | None:
        """With the best label that each question and theme still has."""
        if self.content is None:
            return None
        figures = Figures.model_validate(self.content)
        labels = {label.subject: label for label in self.labels.defer("calls").order_by("-kind")}
        for cohort in figures.cohorts:
            for question in cohort.questions:
                if label := labels.get(question.id):
                    question.label, question.quoted = label.text, label.kind == Label.Kind.WORDING
            for theme in cohort.named_themes:
                theme.title = labels[theme.id].text if theme.id in labels else theme.title
        return figures


class Label(Owned):
    """What a report calls a question or theme. It is drawn from `calls`, and goes once fewer than `needs` remain."""

    class Kind(models.IntegerChoices):
        WORDING = 0
        NAME = 1
        TOPIC = 2

    report = models.ForeignKey(Report, models.CASCADE, related_name="labels")
    subject = models.UUIDField()
    kind = models.SmallIntegerField(choices=Kind, help_text="The lowest is shown.")
    text = models.TextField()
    calls = ArrayField(models.UUIDField())
    needs = models.PositiveSmallIntegerField()


class Quote(Owned):
    """Turns that an admin picked, as they read then. It goes with its call."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="quotes")
    call = models.ForeignKey(Call, models.CASCADE, related_name="+")
    call_date = models.DateField()
    caption = models.CharField(max_length=300, blank=True)
    lines = models.JSONField(default=list, help_text="Each has `turn`, `role` and `text`.")

    class Meta:
        ordering = ["id"]


class Link(Leased, Owned):
    """Opens one report to whoever holds it. One with an `email` is due until it has been mailed there."""

    backoff = Backoff.doubling(60, 6 * 3600, max_tries=10)

    report = models.ForeignKey(Report, models.CASCADE, related_name="links")
    hashed = models.CharField(max_length=64, unique=True)
    token = EncryptedTextField(help_text="So that an admin can copy the link again.")
    email = models.EmailField(blank=True)
    mailed_at = models.DateTimeField(null=True)
    mail_error = models.TextField(blank=True)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    opened_at = models.DateTimeField(null=True, help_text="The latest time.")
    created_by = models.CharField(max_length=255)

    class Meta(Leased.Meta):
        ordering = ["-id"]

    def lease_time(self) -> timedelta:
        return timedelta(minutes=2)

    @staticmethod
    def works(prefix: str = "") -> Q:
        return Q(**{f"{prefix}revoked_at": None, f"{prefix}expires_at__gt": timezone.now()})

    @property
    def state(self) -> str:
        return "revoked" if self.revoked_at else "expired" if self.expires_at <= timezone.now() else "active"

    @property
    def url(self) -> str:
        return settings.PUBLIC_URL + reverse("shared-report", args=[self.token])


class Schedule(Contents):
    cadence = models.CharField("how often", max_length=10, choices=Cadence, default=Cadence.WEEKLY)
    recipients = ArrayField(models.EmailField(), size=MAX_RECIPIENTS)
    link_days = models.PositiveSmallIntegerField("links work for (days)", default=LINK_DAYS, validators=LINK_LIFETIME)
    covered_until = models.DateField(help_text="The last day that needs no further report.")

    class Meta:
        ordering = ["id"]

    @property
    def next_days(self) -> Days:
        return Cadence(self.cadence).around(self.covered_until + timedelta(days=1))


class Logo(models.Model):
    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True)
    media_type = models.CharField(max_length=30)
    content = models.BinaryField()

    @property
    def address(self) -> str:
        """It is only ever an `img` inside a page, where an SVG runs no script and fetches nothing."""
        return f"data:{self.media_type};base64,{base64.b64encode(self.content).decode()}"
