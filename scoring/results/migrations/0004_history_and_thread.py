import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    dependencies = [
        ("cohorts", "0003_context_and_examples"),
        ("results", "0003_forget_unused_versions"),
        ("scoring", "0006_corrections"),
        ("workspaces", "0005_departure"),
    ]

    operations = [
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("author", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField()),
                ("internal", models.BooleanField(default=True, help_text="Viewers are not shown it.")),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cohorts.cohort"
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="comments", to="scoring.result"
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
            name="Dispute",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("author", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="The criterion's. Empty for the whole call.", max_length=255
                    ),
                ),
                ("verdict", models.CharField(help_text="The one that is disputed.", max_length=14)),
                ("reason", models.TextField()),
                ("final_verdict", models.CharField(blank=True, max_length=14)),
                ("reply", models.TextField(blank=True)),
                ("settled_by", models.CharField(blank=True, max_length=255)),
                ("settled_at", models.DateTimeField(null=True)),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cohorts.cohort"
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="disputes", to="scoring.result"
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
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("settled_at", None)),
                        fields=("cohort", "result", "key", "author"),
                        name="one_open_dispute",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="FindingCorrection",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("author", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("criterion", "criterion"),
                            ("tag", "tag"),
                            ("resolved", "resolved"),
                            ("call", "call"),
                        ],
                        max_length=10,
                    ),
                ),
                ("key", models.CharField(blank=True, help_text="A criterion's key or a tag.", max_length=255)),
                ("verdict", models.CharField(help_text="Null withdraws.", max_length=14, null=True)),
                (
                    "judge_verdict",
                    models.CharField(blank=True, help_text="What the judge said at the time.", max_length=14),
                ),
                (
                    "turns",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveIntegerField(), default=list, size=None
                    ),
                ),
                (
                    "digests",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=16),
                        default=list,
                        help_text="Of the words that it rests on.",
                        size=None,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("rubric_version", models.PositiveIntegerField(help_text="The rubric whose wording it answers.")),
                (
                    "moved",
                    models.BooleanField(
                        default=False, help_text="Repeats an earlier line, with its turns in a resent call."
                    ),
                ),
                ("stands", models.BooleanField()),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cohorts.cohort"
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="history", to="scoring.result"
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
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("stands", True)),
                        fields=("cohort", "kind", "key", "result"),
                        name="one_correction_stands",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("reviewer", models.CharField(max_length=255)),
                ("opened_at", models.DateTimeField()),
                (
                    "listed_at",
                    models.DateTimeField(help_text="When that list was opened, which tells one list from another."),
                ),
                ("place", models.CharField(max_length=100)),
                (
                    "cohort",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cohorts.cohort",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scoring.result",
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
                "indexes": [models.Index(fields=["cohort", "opened_at"], name="visit_by_time")],
                "constraints": [models.UniqueConstraint(fields=("result", "reviewer"), name="one_visit_per_reviewer")],
            },
        ),
    ]
