"""Models change app, and their tables stay as they are."""

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("connections", "0002_move_models"),
        ("workspaces", "0003_move_models"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="DeletedCall",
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
                        ("key", models.CharField(help_text="The hash of its external id.", max_length=64)),
                        ("deleted_at", models.DateTimeField(default=django.utils.timezone.now)),
                        (
                            "workspace",
                            models.ForeignKey(
                                editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                            ),
                        ),
                    ],
                    options={
                        "db_table": "connections_deletedcall",
                        "constraints": [
                            models.UniqueConstraint(fields=("workspace", "key"), name="one_mark_per_deleted_call")
                        ],
                    },
                ),
            ]
        )
    ]
