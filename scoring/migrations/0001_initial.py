import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import qaproject.common.encryption
import qaproject.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("calls", "0001_initial"),
        ("cohorts", "0001_initial"),
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("name", models.CharField(max_length=255, primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="WorkspaceJudge",
            fields=[
                (
                    "workspace",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="own_judge",
                        serialize=False,
                        to="workspaces.workspace",
                    ),
                ),
                (
                    "provider",
                    models.CharField(
                        choices=[
                            ("openai", "OpenAI"),
                            ("azure", "Azure OpenAI"),
                            ("compatible", "Another OpenAI-compatible server"),
                        ],
                        max_length=12,
                    ),
                ),
                ("base_url", models.CharField(max_length=2000)),
                ("model", models.CharField(max_length=255)),
                ("api_key", qaproject.common.encryption.EncryptedTextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("rubric_version", models.PositiveIntegerField()),
                ("judge", models.CharField(choices=[("llm", "LLM"), ("offline", "Offline")], max_length=10)),
                ("model", models.CharField(blank=True, max_length=255)),
                ("provisional", models.BooleanField(default=False)),
                ("content", models.JSONField()),
                (
                    "replies",
                    models.JSONField(default=list, help_text="The LLM's raw replies, one per part of the call."),
                ),
                (
                    "request_digest",
                    models.CharField(blank=True, help_text="The same request reuses the replies.", max_length=64),
                ),
                ("prompt_tokens", models.PositiveIntegerField(default=0)),
                ("completion_tokens", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
            name="Result",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("call_time", models.DateTimeField()),
                ("draw", models.FloatField()),
                ("chance", models.FloatField(help_text="The call's chance of being sampled, above 0 and up to 1.")),
                (
                    "kept_share",
                    models.FloatField(
                        default=1, help_text="What a limit left of that chance. It is already part of it."
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("scored", "Scored"),
                            ("provisional", "Provisional"),
                            ("error", "Error"),
                        ],
                        default="pending",
                        max_length=12,
                    ),
                ),
                (
                    "error",
                    models.TextField(
                        blank=True, help_text="Why the last attempt failed. An earlier evaluation still stands."
                    ),
                ),
                ("judge", models.CharField(choices=[("llm", "LLM"), ("offline", "Offline")], max_length=10, null=True)),
                ("model", models.CharField(blank=True, max_length=255)),
                ("rubric_version", models.PositiveIntegerField(null=True)),
                ("score", models.FloatField(null=True)),
                ("weighted_score", models.FloatField(null=True)),
                ("critical_failure", models.BooleanField(default=False)),
                ("resolved", models.BooleanField(null=True)),
                ("reading_rank", models.IntegerField(default=9000000, help_text="Lowest first in the reading queue.")),
                (
                    "facets",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "amounts",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.DecimalField(decimal_places=4, max_digits=16, null=True),
                        default=list,
                        size=None,
                    ),
                ),
                (
                    "question_groups",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(),
                        help_text="One per question; null until grouped.",
                        null=True,
                        size=None,
                    ),
                ),
                ("scored_at", models.DateTimeField(null=True)),
                ("override", models.CharField(choices=[("pass", "Pass"), ("fail", "Fail")], max_length=4, null=True)),
                ("override_note", models.TextField(blank=True, max_length=2000)),
                ("override_by", models.CharField(blank=True, max_length=255)),
                ("override_at", models.DateTimeField(null=True)),
                (
                    "judge_standing",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Case(
                            models.When(critical_failure=True, then=-1.0), default=models.F("weighted_score")
                        ),
                        output_field=models.FloatField(),
                    ),
                ),
                (
                    "standing",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Case(
                            models.When(override="pass", then=101.0),
                            models.When(override="fail", then=-1.0),
                            default=models.Case(
                                models.When(critical_failure=True, then=-1.0), default=models.F("weighted_score")
                            ),
                        ),
                        output_field=models.FloatField(),
                    ),
                ),
                (
                    "call",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="calls.call",
                    ),
                ),
                (
                    "cohort",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="cohorts.cohort",
                    ),
                ),
                (
                    "evaluation",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="scoring.evaluation",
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
        migrations.AddField(
            model_name="evaluation",
            name="result",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="evaluations", to="scoring.result"
            ),
        ),
        migrations.CreateModel(
            name="JudgeHealth",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("model", models.CharField(max_length=255)),
                ("cooling_until", models.DateTimeField(help_text="Work waits until then.", null=True)),
                (
                    "paused_until",
                    models.DateTimeField(help_text="Work turns provisional until then, with no request.", null=True),
                ),
                ("next_request_at", models.DateTimeField(null=True)),
                ("last_error", models.TextField(blank=True)),
                ("failures_in_a_row", models.IntegerField(default=0)),
                ("requests", models.BigIntegerField(default=0)),
                ("failures", models.BigIntegerField(default=0)),
                ("seconds", models.FloatField(default=0)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        help_text="Null for the operator's judge.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="workspaces.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rescoring",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("start", models.DateTimeField()),
                ("end", models.DateTimeField()),
                (
                    "cohort",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cohorts.cohort"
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
            name="Skip",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("call_time", models.DateTimeField()),
                ("draw", models.FloatField()),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("disabled", "The cohort is off"),
                            ("not_ended", "The call has not ended"),
                            ("agent", "Another agent"),
                            ("agent_version", "Another agent version"),
                            ("date", "Outside the cohort's dates"),
                            ("too_short", "Too short"),
                            ("too_long", "Too long"),
                            ("voicemail", "Voicemail"),
                            ("disconnection_reason", "Another end reason"),
                            ("extraction_filter", "An extraction filter does not match"),
                            ("no_transcript", "No speech"),
                            ("not_sampled", "Not in the sample"),
                            ("weekly_max", "Over the weekly maximum"),
                            ("spend_limit", "Over the spend limit"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "call",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="skips",
                        to="calls.call",
                    ),
                ),
                (
                    "cohort",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="skips",
                        to="cohorts.cohort",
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
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("turn", models.PositiveIntegerField()),
                ("original", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                ("author", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "call",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="corrections",
                        to="calls.call",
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
                "constraints": [models.UniqueConstraint(fields=("call", "turn"), name="one_correction_per_turn")],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "result",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="scoring.result",
                    ),
                ),
                ("priority", models.SmallIntegerField(choices=[(0, "Live"), (1, "Backfill"), (2, "Rescore")])),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lease", models.UUIDField(null=True)),
                ("unfinished_claims", models.SmallIntegerField(default=0)),
                ("failures", models.IntegerField(default=0)),
                ("failing_since", models.DateTimeField(null=True)),
                (
                    "stale",
                    models.BooleanField(
                        default=False, help_text="The call changed under the lease, so it is judged again."
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["cohort", "id"], name="result_by_arrival"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["cohort", "call_time", "id"], name="result_by_time"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["cohort", "reading_rank", "id", "standing"], name="result_reading_queue"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["cohort", "weighted_score", "id", "standing"], name="result_by_score"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["cohort", "rubric_version", "call_time"], name="result_by_rubric"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("status", "scored")), fields=["cohort", "scored_at"], name="result_last_scored"
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("status", "scored"), _negated=True),
                fields=["cohort", "status"],
                name="result_unfinished",
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("override__isnull", False)), fields=["cohort"], name="result_overridden"
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("question_groups", None), ("status", "scored")),
                fields=["cohort", "id"],
                name="result_ungrouped",
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                models.F("cohort"),
                models.Func(models.F("id"), function="uuid_hash", output_field=models.IntegerField()),
                models.F("judge_standing"),
                condition=models.Q(("status", "scored")),
                name="result_shuffled",
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(condition=models.Q(("kept_share__lt", 1)), fields=["cohort"], name="result_cut_short"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=django.contrib.postgres.indexes.GinIndex(fields=["facets"], name="result_facets"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=django.contrib.postgres.indexes.GinIndex(fields=["question_groups"], name="result_question_groups"),
        ),
        migrations.AddConstraint(
            model_name="result",
            constraint=models.UniqueConstraint(fields=("call", "cohort"), name="one_result_per_call_and_cohort"),
        ),
        migrations.AddConstraint(
            model_name="result",
            constraint=models.CheckConstraint(
                condition=models.Q(("chance__gt", 0), ("chance__lte", 1)), name="chance_is_a_probability"
            ),
        ),
        migrations.AddIndex(
            model_name="skip",
            index=models.Index(fields=["cohort", "reason", "call_time", "id"], name="skip_by_reason"),
        ),
        migrations.AddConstraint(
            model_name="skip",
            constraint=models.UniqueConstraint(fields=("call", "cohort"), name="one_skip_per_call_and_cohort"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["workspace", "priority", "due_at"], name="job_queue"),
        ),
    ]
