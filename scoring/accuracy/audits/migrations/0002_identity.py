from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audits", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="audit",
            name="criteria",
            field=models.JSONField(default=dict, help_text="Verdicts by criterion key."),
        ),
    ]
