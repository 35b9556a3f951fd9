import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import qaproject.common.encryption
import qaproject.workspaces.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AgentVersion",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("agent", models.CharField(blank=True, max_length=255)),
                ("version", models.CharField(blank=True, max_length=255)),
                ("first_call_at", models.DateTimeField()),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "agent", "version"), name="one_row_per_version")
                ],
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("external_id", models.CharField(max_length=255)),
                ("agent", models.CharField(blank=True, max_length=255)),
                ("agent_version", models.CharField(blank=True, max_length=255)),
                ("status", models.CharField(max_length=255)),
                ("started_at", models.DateTimeField()),
                ("duration_seconds", models.FloatField(null=True)),
                ("disconnection_reason", models.CharField(blank=True, max_length=255)),
                ("disconnection_kind", models.CharField(max_length=20, null=True)),
                ("voicemail", models.BooleanField(null=True)),
                ("recording_url", qaproject.common.encryption.EncryptedTextField(null=True)),
                ("instructions", models.TextField(blank=True)),
                ("extracted", models.JSONField(default=dict)),
                ("metadata", models.JSONField(default=dict)),
                ("transfers", models.JSONField(default=list)),
                ("turns", models.JSONField()),
                ("has_speech", models.BooleanField()),
                (
                    "digest",
                    models.CharField(
                        help_text="Of the last version received, to tell a resend at once.", max_length=32
                    ),
                ),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "search",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Func(
                            "turns",
                            output_field=django.contrib.postgres.search.SearchVectorField(),
                            template="to_tsvector('english', regexp_replace(left(jsonb_path_query_array(%(expressions)s, '$[*].text')::text, 200000), '\\\\.', ' ', 'g'))",
                        ),
                        output_field=django.contrib.postgres.search.SearchVectorField(),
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
                "indexes": [
                    models.Index(fields=["workspace", "started_at", "id"], name="call_by_time"),
                    models.Index(fields=["workspace", "id"], name="call_by_arrival"),
                    models.Index(fields=["workspace", "agent", "started_at", "id"], name="call_by_agent"),
                    django.contrib.postgres.indexes.GinIndex(fields=["search"], name="call_search"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("workspace", "external_id"), name="one_call_per_external_id")
                ],
            },
        ),
    ]
