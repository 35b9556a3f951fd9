from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="alert",
            name="criterion",
            field=models.CharField(blank=True, help_text="A criterion's key.", max_length=255),
        ),
    ]
