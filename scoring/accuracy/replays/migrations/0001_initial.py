import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("audits", "0002_identity"),
        ("cohorts", "0003_context_and_examples"),
        ("taught", "0001_initial"),
        ("workspaces", "0006_deleted_at"),
    ]

    operations = [
        migrations.CreateModel(
            name="Replay",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When a worker next takes it, if ever.", null=True
                    ),
                ),
                ("lease", models.UUIDField(null=True)),
                ("tries", models.IntegerField(default=0, help_text="Claims since it last succeeded.")),
                ("rubric", models.JSONField()),
                ("rubric_version", models.PositiveIntegerField(help_text="The cohort's, when it began.")),
                ("threshold", models.FloatField()),
                (
                    "judge_model",
                    models.CharField(blank=True, help_text="As the cohort or its draft names it.", max_length=255),
                ),
                ("model", models.CharField(blank=True, help_text="The LLM that is asked, if any.", max_length=255)),
                ("author", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "taught_calls",
                    models.PositiveIntegerField(default=0, help_text="Labels left out because their calls taught."),
                ),
                (
                    "older_calls",
                    models.PositiveIntegerField(default=0, help_text="Labels left out because there are too many."),
                ),
                ("error", models.TextField(blank=True)),
                ("outcome", models.CharField(blank=True, help_text="Set when it has ended.", max_length=10)),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cohorts.cohort"
                    ),
                ),
                (
                    "teaching",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replay",
                        to="taught.teaching",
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
            name="ReplayedCall",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("weight", models.FloatField()),
                ("label", models.JSONField()),
                ("before", models.JSONField(null=True)),
                ("after", models.JSONField(null=True)),
                ("error", models.TextField(blank=True)),
                ("done", models.BooleanField(default=False)),
                (
                    "audit",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="audits.audit"),
                ),
                (
                    "replay",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="replays.replay"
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
        migrations.AddIndex(
            model_name="replay",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="replay_due"),
        ),
    ]
