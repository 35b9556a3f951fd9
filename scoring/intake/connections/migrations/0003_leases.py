import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connections", "0002_move_models"),
        ("workspaces", "0003_move_models"),
    ]

    operations = [
        migrations.RenameField("arrival", "attempts", "tries"),
        migrations.RenameField("poll", "failures", "tries"),
        migrations.AddField(
            model_name="arrival",
            name="lease",
            field=models.UUIDField(null=True),
        ),
        migrations.AlterField(
            model_name="arrival",
            name="tries",
            field=models.IntegerField(default=0, help_text="Claims since it last succeeded."),
        ),
        migrations.AlterField(
            model_name="poll",
            name="tries",
            field=models.IntegerField(default=0, help_text="Claims since it last succeeded."),
        ),
        migrations.AlterField(
            model_name="arrival",
            name="due_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When a worker next takes it, if ever.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="poll",
            name="due_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When a worker next takes it, if ever.", null=True
            ),
        ),
        migrations.AddIndex(
            model_name="poll",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="poll_due"),
        ),
    ]
