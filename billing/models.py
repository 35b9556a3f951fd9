from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone

from billing.months import month_of, month_range
from billing.pricing import Price
from qaproject.workspaces.models import Owned, Workspace

NOT_NEGATIVE = [MinValueValidator(Decimal(0))]


class Plan(models.Model):
    """A workspace's terms. The operator sets the price and allowance; its admins set the spend limit."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True)
    price_per_minute = models.DecimalField(
        max_digits=10, decimal_places=4, null=True, blank=True, validators=NOT_NEGATIVE, help_text="Empty: the default."
    )
    free_minutes = models.DecimalField(
        max_digits=12, decimal_places=2, null=True, blank=True, validators=NOT_NEGATIVE, help_text="Empty: the default."
    )
    spend_limit = models.DecimalField(max_digits=12, decimal_places=2, null=True, blank=True, validators=NOT_NEGATIVE)

    def save(self, *args: Any, **kwargs: Any) -> None:
        """New terms apply to the whole of the current month, and to no earlier one."""
        super().save(*args, **kwargs)
        current = MonthlyUsage.objects.filter(workspace=self.workspace, month=month_of(timezone.now()), closed_at=None)
        current.update(**self.terms)

    @classmethod
    def of(cls, workspace: Workspace) -> "Plan":
        return cls.objects.filter(workspace=workspace).first() or cls(workspace=workspace)

    @property
    def price(self) -> Price:
        return Price(
            settings.FREE_MINUTES if self.free_minutes is None else self.free_minutes,
            settings.PRICE_PER_MINUTE if self.price_per_minute is None else self.price_per_minute,
        )

    @property
    def terms(self) -> dict[str, Decimal]:
        return {"price_per_minute": self.price.per_minute, "free_minutes": self.price.free_minutes}


class UsageEntry(Owned):
    """One charge. It refers to nothing but the workspace, so deleting a call or cohort leaves it standing."""

    result_id = models.UUIDField(unique=True)
    cohort_id = models.UUIDField()
    cohort_name = models.CharField(max_length=255)
    call_external_id = models.CharField(max_length=255)
    agent = models.CharField(max_length=255, blank=True)
    seconds = models.DecimalField(max_digits=12, decimal_places=3)
    estimated = models.BooleanField()
    prompt_tokens = models.PositiveIntegerField(default=0)
    completion_tokens = models.PositiveIntegerField(default=0)
    charged_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["workspace", "charged_at", "id"], name="usage_by_time")]


class MonthlyUsage(Owned):
    """The ledger's total for a UTC month. Charging locks this row, which is what makes the spend limit exact."""

    month = models.DateField()
    seconds = models.DecimalField(max_digits=18, decimal_places=3, default=Decimal(0))
    results = models.PositiveIntegerField(default=0)
    price_per_minute = models.DecimalField(max_digits=14, decimal_places=8)
    free_minutes = models.DecimalField(max_digits=14, decimal_places=2)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "month"], name="one_rollup_per_month")]

    @property
    def price(self) -> Price:
        return Price(self.free_minutes, self.price_per_minute)

    @property
    def entries(self) -> models.QuerySet[UsageEntry]:
        start, end = month_range(self.month)
        return UsageEntry.objects.filter(workspace=self.workspace_id, charged_at__gte=start, charged_at__lt=end)


class Subtotal(Owned):
    """A month's charges up to a moment, by cohort and agent, so that a page need only add the later ones."""

    month = models.DateField()
    until = models.DateTimeField()
    lines = models.JSONField(encoder=DjangoJSONEncoder)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "month"], name="one_subtotal_per_month")]


class Purpose(models.TextChoices):
    SCORING = "scoring"
    RESCORING = "rescoring", "Re-scoring"
    TRIAL = "trial", "Try it"
    REPLAY = "replay"
    TEACHING = "teaching", "Proposing lessons"
    NAMING = "naming", "Naming questions"
    FIX = "fix", "Suggesting fixes"
    TEST = "test", "Testing the judge"
    EVALUATION = "evaluation"


class Fate(models.TextChoices):
    ANSWERED = "answered"
    UNUSABLE = "unusable", "Unusable reply"
    REFUSED = "refused"
    UNANSWERED = "unanswered", "No answer"


class LlmTally(models.Model):
    """A UTC month's LLM requests of one kind. The id is made from the month and the kind."""

    id = models.UUIDField(primary_key=True)
    workspace = models.ForeignKey(Workspace, models.CASCADE, null=True, help_text="Null for the operator's own.")
    month = models.DateField()
    # With no `choices`, a new purpose needs no migration.
    purpose = models.CharField(max_length=20)
    fate = models.CharField(max_length=20, choices=Fate)
    model = models.CharField(max_length=255)
    own_key = models.BooleanField(help_text="The workspace's own judge was asked, not the operator's.")
    flex = models.BooleanField()
    requests = models.BigIntegerField(default=0)
    prompt_tokens = models.BigIntegerField(default=0)
    cached_tokens = models.BigIntegerField(default=0)
    completion_tokens = models.BigIntegerField(default=0)

    class Meta:
        verbose_name, verbose_name_plural = "LLM usage", "LLM usage"
