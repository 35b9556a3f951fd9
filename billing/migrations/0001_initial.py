from decimal import Decimal

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Plan",
            fields=[
                (
                    "workspace",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="workspaces.workspace",
                    ),
                ),
                (
                    "price_per_minute",
                    models.DecimalField(
                        blank=True,
                        decimal_places=4,
                        help_text="Empty: the default.",
                        max_digits=10,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
                (
                    "free_minutes",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        help_text="Empty: the default.",
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
                (
                    "spend_limit",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(Decimal("0"))],
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MonthlyUsage",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("month", models.DateField()),
                ("seconds", models.DecimalField(decimal_places=3, default=Decimal("0"), max_digits=18)),
                ("results", models.PositiveIntegerField(default=0)),
                ("price_per_minute", models.DecimalField(decimal_places=8, max_digits=14)),
                ("free_minutes", models.DecimalField(decimal_places=2, max_digits=14)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace", "month"), name="one_rollup_per_month")],
            },
        ),
        migrations.CreateModel(
            name="UsageEntry",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("result_id", models.UUIDField(unique=True)),
                ("cohort_id", models.UUIDField()),
                ("cohort_name", models.CharField(max_length=255)),
                ("call_external_id", models.CharField(max_length=255)),
                ("agent", models.CharField(blank=True, max_length=255)),
                ("seconds", models.DecimalField(decimal_places=3, max_digits=12)),
                ("estimated", models.BooleanField()),
                ("prompt_tokens", models.PositiveIntegerField(default=0)),
                ("completion_tokens", models.PositiveIntegerField(default=0)),
                ("charged_at", models.DateTimeField()),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["workspace", "charged_at", "id"], name="usage_by_time")],
            },
        ),
    ]
