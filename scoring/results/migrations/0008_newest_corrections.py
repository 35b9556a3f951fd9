from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cohorts", "0004_rereadings"),
        ("results", "0007_count_again"),
        ("scoring", "0008_change_times"),
        ("workspaces", "0006_deleted_at"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="findingcorrection",
            index=models.Index(
                condition=models.Q(("stands", True)),
                fields=["cohort", "key", "verdict", "id"],
                name="correction_newest",
            ),
        ),
    ]
