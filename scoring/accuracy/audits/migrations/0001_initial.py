import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cohorts", "0001_initial"),
        ("scoring", "0001_initial"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Audit",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("reviewer", models.CharField(max_length=255)),
                ("drawn_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("drawn_from_failed", models.BooleanField()),
                ("drawn_threshold", models.FloatField()),
                ("drawn_rubric_version", models.PositiveIntegerField()),
                (
                    "stratum_share",
                    models.FloatField(
                        help_text="The cohort's share with this verdict, adjusted for the call's chance."
                    ),
                ),
                (
                    "cohort_calls",
                    models.FloatField(help_text="The calls that the cohort's results stood for at the draw."),
                ),
                ("passed", models.BooleanField(null=True)),
                ("criteria", models.JSONField(default=dict, help_text="Verdicts by criterion name.")),
                (
                    "rubric_version",
                    models.PositiveIntegerField(help_text="The rubric that the label answers to.", null=True),
                ),
                (
                    "labelled_at",
                    models.DateTimeField(help_text="Set with no verdict when the reviewer could not tell.", null=True),
                ),
                (
                    "revised",
                    models.BooleanField(default=False, help_text="Changed after the judge's verdict was shown."),
                ),
                (
                    "cohort",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audits",
                        to="cohorts.cohort",
                    ),
                ),
                (
                    "result",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="audit", to="scoring.result"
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
                    models.Index(fields=["cohort", "id"], name="audit_by_cohort"),
                    models.Index(
                        condition=models.Q(("labelled_at", None)), fields=["cohort", "reviewer"], name="audit_open"
                    ),
                ],
            },
        ),
    ]
