"""Models change app, and their tables stay as they are."""

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("insights", "0003_move_models"),
        ("cohorts", "0001_initial"),
        ("scoring", "0001_initial"),
        ("workspaces", "0003_move_models"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Tally",
                    fields=[
                        (
                            "pk",
                            models.CompositePrimaryKey(
                                "cohort_id",
                                "span",
                                "kind",
                                "bucket",
                                "facet",
                                blank=True,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("workspace_id", models.UUIDField()),
                        ("cohort_id", models.UUIDField()),
                        ("span", models.IntegerField(help_text="The bucket's length in seconds.")),
                        ("kind", models.CharField(max_length=20)),
                        ("bucket", models.DateTimeField()),
                        ("facet", models.TextField(db_collation="C")),
                        ("calls", models.BigIntegerField()),
                        ("weight", models.DecimalField(decimal_places=6, max_digits=40)),
                        (
                            "measured",
                            models.DecimalField(
                                decimal_places=6, help_text="The weight of calls with an amount.", max_digits=40
                            ),
                        ),
                        (
                            "total",
                            models.DecimalField(decimal_places=10, help_text="Amounts times weights.", max_digits=50),
                        ),
                    ],
                    options={
                        "db_table": "insights_tally",
                    },
                ),
                migrations.CreateModel(
                    name="Change",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("workspace_id", models.UUIDField()),
                        ("cohort_id", models.UUIDField()),
                        ("call_time", models.DateTimeField()),
                        ("calls", models.IntegerField(help_text="Negative for calls that left.")),
                        ("chance", models.FloatField()),
                        ("facets", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                        (
                            "amounts",
                            django.contrib.postgres.fields.ArrayField(
                                base_field=models.DecimalField(decimal_places=4, max_digits=16, null=True),
                                null=True,
                                size=None,
                            ),
                        ),
                        ("standing", models.FloatField(null=True)),
                        ("judge_standing", models.FloatField(null=True)),
                        ("resolved", models.BooleanField(null=True)),
                        (
                            "question_groups",
                            django.contrib.postgres.fields.ArrayField(
                                base_field=models.UUIDField(), null=True, size=None
                            ),
                        ),
                    ],
                    options={
                        "db_table": "insights_change",
                        "indexes": [models.Index(fields=["cohort_id", "id"], name="change_by_cohort")],
                    },
                ),
                migrations.CreateModel(
                    name="QuestionGroup",
                    fields=[
                        (
                            "id",
                            models.UUIDField(
                                default=qaproject.workspaces.models.new_id,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("vector_sum", models.BinaryField()),
                        ("embedding_model", models.CharField(max_length=1000)),
                        ("size", models.PositiveIntegerField(help_text="Questions in the vector sum.")),
                        ("name", models.CharField(blank=True, help_text="From the LLM.", max_length=255)),
                        ("named_at_size", models.PositiveIntegerField(default=0)),
                        ("grown_at", models.DateTimeField()),
                        (
                            "cohort",
                            models.ForeignKey(
                                db_index=False, on_delete=django.db.models.deletion.CASCADE, to="cohorts.cohort"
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
                        "db_table": "insights_questiongroup",
                    },
                ),
                migrations.CreateModel(
                    name="GroupedQuestion",
                    fields=[
                        (
                            "id",
                            models.UUIDField(
                                default=qaproject.workspaces.models.new_id,
                                editable=False,
                                primary_key=True,
                                serialize=False,
                            ),
                        ),
                        ("text", models.TextField()),
                        (
                            "result",
                            models.ForeignKey(
                                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="scoring.result"
                            ),
                        ),
                        (
                            "workspace",
                            models.ForeignKey(
                                editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                            ),
                        ),
                        (
                            "group",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="questions",
                                to="results.questiongroup",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "insights_groupedquestion",
                    },
                ),
                migrations.AddIndex(
                    model_name="questiongroup",
                    index=models.Index(fields=["cohort", "-size"], name="group_by_size"),
                ),
                migrations.AddIndex(
                    model_name="questiongroup",
                    index=models.Index(fields=["cohort", "-grown_at"], name="group_by_recency"),
                ),
                migrations.AddIndex(
                    model_name="groupedquestion",
                    index=models.Index(fields=["group", "-id"], name="question_by_group"),
                ),
            ]
        )
    ]
