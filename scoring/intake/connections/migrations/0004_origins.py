import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import qaproject.workspaces.models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0003_trace_url"),
        ("connections", "0003_leases"),
        ("workspaces", "0003_move_models"),
    ]

    operations = [
        migrations.CreateModel(
            name="CallOrigin",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("platform_id", models.CharField(max_length=255)),
            ],
        ),
        migrations.CreateModel(
            name="LeftOutCall",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=qaproject.workspaces.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.CharField(help_text="The hash of its external id.", max_length=64)),
                ("seen_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.RenameField("arrival", "run_id", "external_id"),
        migrations.RemoveField(
            model_name="poll",
            name="skipped",
        ),
        migrations.RemoveField(
            model_name="poll",
            name="stuck_on",
        ),
        migrations.AlterField(
            model_name="arrival",
            name="external_id",
            field=models.CharField(blank=True, help_text="Where it is known without the body.", max_length=255),
        ),
        migrations.AddField(
            model_name="arrival",
            name="kind",
            field=models.CharField(
                choices=[
                    ("delivery", "A delivery could not be read"),
                    ("call", "A call could not be fetched"),
                    ("details", "A call's prompt or passages could not be fetched"),
                    ("clash", "A call's id is taken"),
                ],
                default="delivery",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="connection",
            name="calls_left_out",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="connection",
            name="history_note",
            field=models.TextField(blank=True, help_text="Why less history came than was asked for."),
        ),
        migrations.AddField(
            model_name="connection",
            name="keeps_both",
            field=models.BooleanField(default=False, help_text="A call whose id is taken is stored under a second id."),
        ),
        migrations.AddField(
            model_name="connection",
            name="only_agents",
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
        ),
        migrations.AddField(
            model_name="connection",
            name="only_numbers",
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
        ),
        migrations.AddField(
            model_name="connection",
            name="only_variables",
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
        ),
        migrations.AddField(
            model_name="connection",
            name="swap_sides",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="arrival",
            index=models.Index(fields=["connection", "kind", "external_id"], name="arrival_by_kind"),
        ),
        migrations.AddField(
            model_name="callorigin",
            name="call",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="calls.call"
            ),
        ),
        migrations.AddField(
            model_name="callorigin",
            name="connection",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="origins",
                to="connections.connection",
            ),
        ),
        migrations.AddField(
            model_name="callorigin",
            name="workspace",
            field=models.ForeignKey(
                editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddField(
            model_name="leftoutcall",
            name="connection",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="left_out",
                to="connections.connection",
            ),
        ),
        migrations.AddField(
            model_name="leftoutcall",
            name="workspace",
            field=models.ForeignKey(
                editable=False, on_delete=django.db.models.deletion.CASCADE, to="workspaces.workspace"
            ),
        ),
        migrations.AddIndex(
            model_name="callorigin",
            index=models.Index(fields=["connection", "platform_id"], name="origin_by_platform_id"),
        ),
        migrations.AddConstraint(
            model_name="callorigin",
            constraint=models.UniqueConstraint(fields=("call", "connection"), name="one_origin_per_connection"),
        ),
        migrations.AddConstraint(
            model_name="leftoutcall",
            constraint=models.UniqueConstraint(fields=("connection", "key"), name="one_mark_per_left_out_call"),
        ),
    ]
