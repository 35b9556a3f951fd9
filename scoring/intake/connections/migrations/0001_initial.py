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
        ("workspaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("source", models.CharField(max_length=20)),
                ("method", models.CharField(choices=[("pull", "Pull"), ("webhook", "Webhook")], max_length=10)),
                ("base_url", models.CharField(blank=True, max_length=2000)),
                ("api_key", qaproject.common.encryption.EncryptedTextField(blank=True)),
                ("webhook_secret", qaproject.common.encryption.EncryptedTextField(blank=True)),
                ("paused", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("calls_received", models.BigIntegerField(default=0)),
                ("last_call_at", models.DateTimeField(null=True)),
                (
                    "last_contact_at",
                    models.DateTimeField(help_text="The last good poll or delivery, with a call or not.", null=True),
                ),
                ("last_error", models.TextField(blank=True)),
                ("last_error_at", models.DateTimeField(null=True)),
                (
                    "last_call",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="calls.call"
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
            name="Arrival",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("body", qaproject.common.encryption.EncryptedBinaryField()),
                ("size", models.IntegerField()),
                ("digest", models.CharField(max_length=64)),
                (
                    "run_id",
                    models.CharField(blank=True, help_text="From the header of a Dograh notice.", max_length=40),
                ),
                (
                    "call_keys",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64),
                        help_text="Hashes of the call ids that it may hold.",
                        size=None,
                    ),
                ),
                ("received_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Null while it waits for a replay.", null=True
                    ),
                ),
                ("attempts", models.IntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="arrivals",
                        to="connections.connection",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="arrival_due"),
                    django.contrib.postgres.indexes.GinIndex(fields=["call_keys"], name="arrival_calls"),
                ],
                "constraints": [models.UniqueConstraint(fields=("connection", "digest"), name="one_arrival_per_body")],
            },
        ),
        migrations.CreateModel(
            name="DeletedCall",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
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
                "constraints": [models.UniqueConstraint(fields=("workspace", "key"), name="one_mark_per_deleted_call")],
            },
        ),
        migrations.CreateModel(
            name="Poll",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("is_history", models.BooleanField(default=False)),
                ("since", models.DateTimeField(help_text="The current pass lists the calls from this moment on.")),
                ("cursor", models.JSONField(null=True)),
                (
                    "next_since",
                    models.DateTimeField(help_text="The earliest moment that the next pass must cover.", null=True),
                ),
                ("began_at", models.DateTimeField(help_text="When the current pass began.", null=True)),
                ("covered_until", models.DateTimeField(help_text="When the last complete pass began.", null=True)),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("lease", models.UUIDField(null=True)),
                ("failures", models.IntegerField(default=0)),
                ("stuck_on", models.TextField(blank=True, help_text="The call that the last failure could not fetch.")),
                (
                    "skipped",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, help_text="Calls that an admin gave up on."
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="polls",
                        to="connections.connection",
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
                "constraints": [
                    models.UniqueConstraint(fields=("connection", "is_history"), name="one_poll_of_each_kind")
                ],
            },
        ),
    ]
