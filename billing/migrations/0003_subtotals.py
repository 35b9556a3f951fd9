import django.core.serializers.json
import django.db.models.deletion
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    dependencies = [
        ("billing", "0002_llm_requests"),
        ("workspaces", "0006_deleted_at"),
    ]

    operations = [
        migrations.CreateModel(
            name="Subtotal",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("month", models.DateField()),
                ("until", models.DateTimeField()),
                ("lines", models.JSONField(encoder=django.core.serializers.json.DjangoJSONEncoder)),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace", "month"), name="one_subtotal_per_month")],
            },
        ),
    ]
