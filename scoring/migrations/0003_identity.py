from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0002_move_tasks"),
    ]

    operations = [
        migrations.AddField(
            model_name="evaluation",
            name="judge_version",
            field=models.CharField(blank=True, help_text="Empty for the judges of 0.1.0.", max_length=32),
        ),
        migrations.AddField(
            model_name="result",
            name="judge_version",
            field=models.CharField(blank=True, max_length=32),
        ),
    ]
