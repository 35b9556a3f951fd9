from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("themes", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="occurrence",
            name="severity",
            field=models.SmallIntegerField(help_text="The gravest of its effects, as a theme's.", null=True),
        ),
    ]
