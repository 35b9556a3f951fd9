"""Models change app, and their tables stay as they are."""

from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0003_move_models"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="RateWindow",
                    fields=[
                        ("name", models.CharField(max_length=255, primary_key=True, serialize=False)),
                        ("ends_at", models.DateTimeField()),
                        ("used", models.IntegerField()),
                    ],
                    options={
                        "db_table": "workspaces_ratewindow",
                    },
                ),
            ]
        )
    ]
