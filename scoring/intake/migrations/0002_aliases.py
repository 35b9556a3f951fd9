import django.db.models.deletion
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0008_change_times"),
        ("intake", "0001_move_models"),
        ("workspaces", "0006_deleted_at"),
    ]

    operations = [
        migrations.CreateModel(
            name="CallAlias",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="A keyed hash, since an alias is made from unmasked bytes.", max_length=64
                    ),
                ),
                (
                    "call",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="calls.call"),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace", "key"), name="one_call_per_alias")],
            },
        ),
    ]
