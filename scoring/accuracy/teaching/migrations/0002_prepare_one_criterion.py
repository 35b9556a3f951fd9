from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("teaching", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="preparation",
            name="key",
            field=models.CharField(default="", help_text="The criterion whose verdicts come first.", max_length=255),
        ),
        migrations.AlterField(
            model_name="answer",
            name="agreement",
            field=models.FloatField(help_text="The judge's outlook, once this was answered.", null=True),
        ),
    ]
