import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("uploads", "0001_initial"),
    ]

    operations = [
        migrations.RenameField("upload", "attempts", "tries"),
        migrations.AlterField(
            model_name="upload",
            name="tries",
            field=models.IntegerField(default=0, help_text="Claims since it last succeeded."),
        ),
        migrations.AlterField(
            model_name="upload",
            name="due_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When a worker next takes it, if ever.", null=True
            ),
        ),
    ]
