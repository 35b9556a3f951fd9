from decimal import Decimal
from typing import Any

from django.core.validators import MaxValueValidator, RegexValidator
from django.db import models

from qaproject.workspaces.models import Workspace

# With these bounds an invoice always fits on one page.
MOST_LINES = RegexValidator(r"\A(?:[^\n]*\n){0,5}[^\n]*\Z", "Use at most 6 lines.")


class Party(models.Model):
    name = models.CharField("legal name", max_length=120)
    address = models.TextField(max_length=300, validators=[MOST_LINES])
    tax_id = models.CharField("tax number", max_length=50, blank=True)
    email = models.EmailField(max_length=100, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class Seller(Party):
    """The operator. There is one row at most."""

    id = models.SmallIntegerField(primary_key=True, default=1, editable=False)
    prefix = models.CharField("number prefix", max_length=12, blank=True, default="INV-")
    days_to_pay = models.PositiveSmallIntegerField(default=30, validators=[MaxValueValidator(365)])
    terms = models.TextField(
        max_length=600, blank=True, validators=[MOST_LINES], help_text="How to pay, and any note on tax."
    )

    class Meta:
        verbose_name = verbose_name_plural = "your details on invoices"
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_seller")]


class Buyer(Party):
    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True)
    reference = models.CharField("your reference", max_length=100, blank=True, help_text="Such as a purchase order.")


class Invoice(models.Model):
    """A closed month's bill. It is the operator's record too, so it outlives its workspace."""

    serial = models.PositiveIntegerField(primary_key=True, help_text="One series for the service, with no gap.")
    number = models.CharField(max_length=30, unique=True)
    workspace = models.ForeignKey(Workspace, models.SET_NULL, null=True, db_index=False)
    workspace_name = models.CharField(max_length=100)
    month = models.DateField()
    last_day = models.DateField(help_text="Before the month's end if the workspace was deleted.")
    issued_on = models.DateField()
    due_on = models.DateField()
    seller = models.JSONField(null=True, help_text="A copy, taken at issue or when the details are first entered.")
    buyer = models.JSONField(null=True, help_text="Likewise.")
    results = models.PositiveIntegerField()
    seconds = models.DecimalField(max_digits=18, decimal_places=3)
    free_minutes = models.DecimalField(max_digits=14, decimal_places=2)
    price_per_minute = models.DecimalField(max_digits=14, decimal_places=8)
    total = models.DecimalField(max_digits=22, decimal_places=2)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "month"], name="one_invoice_per_month")]

    def __str__(self) -> str:
        return self.number

    @property
    def free_seconds(self) -> Decimal:
        return min(self.seconds, self.free_minutes * 60)

    @property
    def charged_seconds(self) -> Decimal:
        return self.seconds - self.free_seconds


def copy_of(party: Party | None) -> dict[str, Any] | None:
    texts = ("name", "address", "tax_id", "email", "reference", "terms")
    return {name: getattr(party, name) for name in texts if hasattr(party, name)} if party else None
