from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workspaces", "0003_move_models"),
    ]

    operations = [
        migrations.AddField(
            model_name="workspace",
            name="mask_birth_dates",
            field=models.BooleanField(default=False, verbose_name="mask dates of birth"),
        ),
    ]
