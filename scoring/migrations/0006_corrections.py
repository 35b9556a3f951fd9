from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("scoring", "0005_declare_triggers")]

    operations = [
        # It keeps its values, and no longer follows the columns that a correction changes.
        migrations.RunSQL(
            "ALTER TABLE scoring_result ALTER COLUMN judge_standing DROP EXPRESSION",
            state_operations=[
                migrations.AlterField(
                    model_name="result",
                    name="judge_standing",
                    field=models.FloatField(help_text="The standing without marks and corrections.", null=True),
                )
            ],
        ),
        migrations.AddField(
            model_name="result",
            name="corrections",
            field=models.JSONField(default=list, help_text="Repeats the corrections that stand in its history."),
        ),
        migrations.AddField(
            model_name="result",
            name="note_is_internal",
            field=models.BooleanField(default=False, help_text="Viewers are not shown `override_note`."),
        ),
        migrations.AddField(
            model_name="result",
            name="reviewed_at",
            field=models.DateTimeField(help_text="Set while a mark or a correction stands.", null=True),
        ),
        migrations.AddField(
            model_name="result",
            name="reviewed_by",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(reviewed_at__isnull=False), fields=["cohort"], name="result_reviewed"
            ),
        ),
    ]
