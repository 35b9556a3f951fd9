import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("deliveries", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="delivery",
            name="due_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When a worker next takes it, if ever.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="tries",
            field=models.IntegerField(default=0, help_text="Claims since it last succeeded."),
        ),
    ]
