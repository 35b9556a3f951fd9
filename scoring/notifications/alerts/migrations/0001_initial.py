import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import cohorts.models
import qaproject.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cohorts", "0001_initial"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("enabled", models.BooleanField(default=True)),
                (
                    "metric",
                    models.CharField(
                        choices=[
                            ("qa_score_average", "Average score"),
                            ("qa_failure_count", "Number of failed calls"),
                            ("qa_failure_rate", "Failure rate"),
                            ("criterion_failure_count", "Number of calls failing a criterion"),
                            ("criterion_failure_rate", "Failure rate of a criterion"),
                            ("tag_count", "Number of calls with a tag"),
                            ("tag_rate", "Share of calls with a tag"),
                            ("critical_failure", "A single critical failure"),
                            ("no_calls", "Calls stopped arriving"),
                            ("not_scoring", "Calls stopped being scored"),
                            ("worse_release", "A release is worse"),
                        ],
                        max_length=30,
                    ),
                ),
                ("criterion", models.CharField(blank=True, help_text="A criterion's name.", max_length=255)),
                ("tag", models.CharField(blank=True, max_length=255)),
                (
                    "comparator",
                    models.CharField(
                        blank=True,
                        choices=[("gt", "above"), ("ge", "at least"), ("lt", "below"), ("le", "at most")],
                        max_length=2,
                    ),
                ),
                (
                    "threshold",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[cohorts.models.validate_finite, django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "window_minutes",
                    models.PositiveIntegerField(
                        default=60,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(43200),
                        ],
                    ),
                ),
                (
                    "min_calls",
                    models.PositiveIntegerField(default=1, help_text="With fewer calls in the window, nothing fires."),
                ),
                ("watching_since", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("checked_at", models.DateTimeField(editable=False, null=True)),
                ("reading", models.TextField(blank=True, editable=False, help_text="What the last check found.")),
                (
                    "undecided",
                    models.BooleanField(default=True, editable=False, help_text="The last check could not tell."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="cohorts.cohort"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Incident",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "key",
                    models.TextField(blank=True, help_text="Tells apart one alert's incidents of different releases."),
                ),
                ("summary", models.TextField()),
                ("value", models.FloatField(null=True)),
                ("calls", models.PositiveIntegerField(null=True)),
                ("path", models.TextField(help_text="The page that shows the calls.")),
                ("opened_at", models.DateTimeField()),
                ("clear_since", models.DateTimeField(null=True)),
                ("resolved_at", models.DateTimeField(null=True)),
                ("resolution", models.TextField(blank=True)),
                (
                    "alert",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="incidents",
                        to="alerts.alert",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["alert", "id"], name="incident_by_alert"),
                    models.Index(fields=["workspace", "id"], name="incident_by_workspace"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("resolved_at", None)), fields=("alert", "key"), name="one_open_incident"
                    )
                ],
            },
        ),
    ]
