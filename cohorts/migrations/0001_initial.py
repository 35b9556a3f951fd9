import django.contrib.postgres.fields
import django.core.validators
import django.db.models.constraints
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import cohorts.models
import qaproject.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Cohort",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("enabled", models.BooleanField(default=True, help_text="While off, no call is scored or charged.")),
                (
                    "agents",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=255),
                        blank=True,
                        default=list,
                        help_text="Leave empty for all agents.",
                        size=None,
                    ),
                ),
                (
                    "agent_versions",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=255),
                        blank=True,
                        default=list,
                        help_text="Leave empty for all versions.",
                        size=None,
                    ),
                ),
                ("start_date", models.DateField(blank=True, help_text="In the workspace's time zone.", null=True)),
                ("end_date", models.DateField(blank=True, help_text="This day is included.", null=True)),
                (
                    "min_duration_seconds",
                    models.FloatField(
                        blank=True,
                        default=15,
                        null=True,
                        validators=[cohorts.models.validate_finite, django.core.validators.MinValueValidator(0)],
                        verbose_name="shortest call (seconds)",
                    ),
                ),
                (
                    "max_duration_seconds",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[cohorts.models.validate_finite, django.core.validators.MinValueValidator(0)],
                        verbose_name="longest call (seconds)",
                    ),
                ),
                ("include_voicemail", models.BooleanField(default=False)),
                (
                    "disconnection_reasons",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=255),
                        blank=True,
                        default=list,
                        help_text="A platform's own end reasons, or their kinds. Leave empty for all.",
                        size=None,
                    ),
                ),
                (
                    "extraction_filters",
                    models.JSONField(blank=True, default=list, validators=[cohorts.models.validate_filters]),
                ),
                (
                    "sample_rate",
                    models.FloatField(
                        default=100,
                        validators=[
                            cohorts.models.validate_finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="sample rate (%)",
                    ),
                ),
                (
                    "boost_new_versions",
                    models.BooleanField(
                        default=False,
                        help_text="For a week after a new agent version appears. The weekly maximum and spend limit still hold.",
                        verbose_name="sample every call after a release",
                    ),
                ),
                (
                    "weekly_max",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The most calls to score from one Monday to the next.",
                        null=True,
                        verbose_name="weekly maximum",
                    ),
                ),
                (
                    "pass_threshold",
                    models.FloatField(
                        default=70,
                        help_text="A call passes with a weighted score of this or more.",
                        validators=[
                            cohorts.models.validate_finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                ("step_review_enabled", models.BooleanField(default=True, verbose_name="review each step")),
                (
                    "step_prompt",
                    models.TextField(
                        blank=True,
                        help_text="Your own tags and fields. Leave empty for the default tags.",
                        max_length=20000,
                    ),
                ),
                (
                    "judge_model",
                    models.CharField(
                        blank=True,
                        help_text="Replaces the model of the workspace's own judge for this cohort.",
                        max_length=255,
                    ),
                ),
                (
                    "rescore_window_days",
                    models.PositiveSmallIntegerField(
                        default=7,
                        help_text="After a rubric change, calls this recent are scored again.",
                        verbose_name="re-score window (days)",
                    ),
                ),
                ("rubric_version", models.PositiveIntegerField(default=0, editable=False)),
                ("sample_key", models.CharField(default=cohorts.models.new_sample_key, editable=False, max_length=32)),
                ("matching_digest", models.CharField(editable=False, max_length=64)),
                ("boost_since", models.DateTimeField(editable=False, null=True)),
                ("deleting", models.BooleanField(default=False, editable=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Backfill",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("reached_time", models.DateTimeField(null=True)),
                ("reached_call", models.UUIDField(null=True)),
                ("remaining", models.PositiveIntegerField()),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
                ("cohort", models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to="cohorts.cohort")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Criterion",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "description",
                    models.TextField(blank=True, help_text="What the agent does on a good call.", max_length=4000),
                ),
                (
                    "weight",
                    models.FloatField(
                        default=1,
                        validators=[
                            cohorts.models.validate_finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "critical",
                    models.BooleanField(default=False, help_text="Failing it fails the call, whatever the score."),
                ),
                ("rule", models.JSONField(blank=True, null=True, validators=[cohorts.models.validate_rule])),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="criteria", to="cohorts.cohort"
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
                "verbose_name_plural": "criteria",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="MetricSetting",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(choices=cohorts.models.metric_choices, max_length=50, verbose_name="metric")),
                (
                    "weight",
                    models.FloatField(
                        default=1,
                        validators=[
                            cohorts.models.validate_finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                    ),
                ),
                (
                    "threshold",
                    models.FloatField(
                        blank=True,
                        help_text="Leave empty for the metric's default.",
                        validators=[
                            cohorts.models.validate_finite,
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="metrics", to="cohorts.cohort"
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
                "verbose_name": "metric",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="RubricVersion",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("content", models.JSONField()),
                ("author", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="cohorts.cohort"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="cohort",
            constraint=models.UniqueConstraint(
                condition=models.Q(("deleting", False)), fields=("workspace", "name"), name="one_cohort_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="criterion",
            constraint=models.UniqueConstraint(
                deferrable=django.db.models.constraints.Deferrable["DEFERRED"],
                fields=("cohort", "name"),
                name="one_criterion_per_name",
            ),
        ),
        migrations.AddConstraint(
            model_name="metricsetting",
            constraint=models.UniqueConstraint(
                deferrable=django.db.models.constraints.Deferrable["DEFERRED"],
                fields=("cohort", "name"),
                name="one_setting_per_metric",
            ),
        ),
        migrations.AddConstraint(
            model_name="rubricversion",
            constraint=models.UniqueConstraint(fields=("cohort", "number"), name="one_rubric_per_number"),
        ),
    ]
