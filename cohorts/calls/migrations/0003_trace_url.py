from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calls", "0002_tools_recorded"),
    ]

    operations = [
        migrations.AddField(
            model_name="call",
            name="trace_url",
            field=models.TextField(null=True),
        ),
    ]
