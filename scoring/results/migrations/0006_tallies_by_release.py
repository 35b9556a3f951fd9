from django.db import migrations, models


class Migration(migrations.Migration):
    """The tallies start empty, and the next migration counts them again."""

    dependencies = [
        ("results", "0005_marks_and_notes"),
    ]

    operations = [
        migrations.DeleteModel("Tally"),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "cohort_id",
                        "agent_key",
                        "span",
                        "kind",
                        "bucket",
                        "version_key",
                        "judging_key",
                        "facet",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("workspace_id", models.UUIDField()),
                ("cohort_id", models.UUIDField()),
                ("agent_key", models.BigIntegerField()),
                ("version_key", models.BigIntegerField()),
                ("judging_key", models.BigIntegerField()),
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
                ("total", models.DecimalField(decimal_places=10, help_text="Amounts times weights.", max_digits=50)),
                ("squared_weight", models.DecimalField(decimal_places=12, max_digits=60)),
                (
                    "squared_total",
                    models.DecimalField(decimal_places=14, help_text="Squared amounts times weights.", max_digits=70),
                ),
            ],
            options={
                "db_table": "insights_tally",
            },
        ),
        migrations.AddField(
            model_name="change",
            name="agent_key",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="change",
            name="judging_key",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="change",
            name="version_key",
            field=models.BigIntegerField(default=0),
        ),
    ]
