from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cohorts", "0003_context_and_examples"),
    ]

    operations = [
        migrations.AddField(
            model_name="cohort",
            name="rereadings",
            field=models.JSONField(default=list, editable=False),
        ),
    ]
