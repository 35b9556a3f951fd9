import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0007_index_stored_calls"),
        ("workspaces", "0006_deleted_at"),
    ]

    operations = [
        migrations.CreateModel(
            name="Deletion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("workspace_id", models.UUIDField()),
                ("call_id", models.UUIDField()),
                ("result_id", models.UUIDField(null=True)),
                ("cohort_id", models.UUIDField(null=True)),
                ("deleted_at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="touched_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="A trigger sets it on every write."
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["workspace", "touched_at"], name="call_by_change"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="call",
            trigger=pgtrigger.compiler.Trigger(
                name="touch",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="PERFORM pg_advisory_xact_lock_shared(7301, hashtext(NEW.workspace_id::text)); NEW.touched_at := clock_timestamp(); RETURN NEW;",
                    hash="d63d50f79a52d64115aa1985d54b65e65bce69ed",
                    operation="INSERT OR UPDATE",
                    pgid="pgtrigger_touch_c2d6a",
                    table="calls_call",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="call",
            trigger=pgtrigger.compiler.Trigger(
                name="note_deletion",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="PERFORM pg_advisory_xact_lock_shared(7301, hashtext(workspace_id::text)) FROM (SELECT DISTINCT workspace_id FROM old_rows) AS workspaces; INSERT INTO calls_deletion (workspace_id, call_id, result_id, cohort_id, deleted_at) SELECT workspace_id, id, NULL, NULL, clock_timestamp() FROM old_rows WHERE workspace_id IN (SELECT id FROM workspaces_workspace WHERE deleted_at IS NULL); RETURN NULL;",
                    hash="6ce2ae0eb823735754eff8b3dcd9f67ca7f62c03",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_note_deletion_477cb",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="calls_call",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="deletion",
            index=models.Index(fields=["workspace_id", "deleted_at"], name="deletion_by_time"),
        ),
        migrations.AddIndex(
            model_name="deletion",
            index=models.Index(fields=["workspace_id", "id"], name="deletion_by_arrival"),
        ),
    ]
