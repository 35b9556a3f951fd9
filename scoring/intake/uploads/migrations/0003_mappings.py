import json

import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps
from django.utils import timezone

import qaproject.common.encryption
import qaproject.workspaces.models


def keep_choices(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """An upload that waited for its question is read again, which asks that question in the mapping step."""
    uploads = apps.get_model("uploads", "Upload").objects
    for upload in uploads.filter(stage__in=["reading", "question"]):
        chosen = {"source": upload.source or None, "day_first": upload.day_first}
        chosen = {name: value for name, value in chosen.items() if value is not None}
        uploads.filter(pk=upload.pk).update(
            mapping_json=json.dumps(chosen) if chosen else "",
            stage="reading",
            share_read=0,
            due_at=timezone.now(),
            lease=None,
            tries=0,
        )
    schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [
        ("uploads", "0002_leases"),
        ("workspaces", "0003_move_models"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="is_remembered",
            field=models.BooleanField(default=False, help_text="Whether the mapping came from an earlier upload."),
        ),
        migrations.AddField(
            model_name="upload",
            name="mapping_json",
            field=qaproject.common.encryption.EncryptedTextField(
                blank=True, help_text="Empty until something is chosen."
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="survey_json",
            field=qaproject.common.encryption.EncryptedTextField(
                blank=True, help_text="It quotes the file, and goes when that does."
            ),
        ),
        migrations.AlterField(
            model_name="stagedcall",
            name="position",
            field=models.IntegerField(help_text="Below zero, it is only shown while the whole file is being read."),
        ),
        migrations.AlterField(
            model_name="upload",
            name="time_zone",
            field=models.CharField(help_text="Of times that name none, unless the mapping has one.", max_length=64),
        ),
        migrations.CreateModel(
            name="SavedMapping",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("header", models.CharField(help_text="The hash of the columns' titles.", max_length=64)),
                ("mapping_json", qaproject.common.encryption.EncryptedTextField()),
                (
                    "workspace",
                    models.ForeignKey(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workspace", "header"), name="one_mapping_per_header")],
            },
        ),
        migrations.RunPython(keep_choices, migrations.RunPython.noop),
        migrations.RemoveField(
            model_name="upload",
            name="day_first",
        ),
        migrations.RemoveField(
            model_name="upload",
            name="doubtful_date",
        ),
        migrations.RemoveField(
            model_name="upload",
            name="source",
        ),
    ]
