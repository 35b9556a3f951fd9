import django.db.models.deletion
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0003_trace_url"),
        ("workspaces", "0003_move_models"),
    ]

    operations = [
        migrations.CreateModel(
            name="AgentName",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("agent", models.CharField(max_length=255)),
                ("name", models.CharField(max_length=255)),
                ("as_of", models.DateTimeField(help_text="The start of the latest call with a name.")),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace", "agent"), name="one_name_per_agent")],
            },
        ),
    ]
