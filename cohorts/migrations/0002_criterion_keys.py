"""Existing criteria take their name as key, which is what results, labels and alerts already hold."""

from django.db import migrations, models

import cohorts.models


class Migration(migrations.Migration):
    dependencies = [("cohorts", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="criterion",
            name="key",
            field=models.CharField(
                default=cohorts.models.new_criterion_key,
                help_text="Given by CallQA. Send it with a new name to rename.",
                max_length=255,
            ),
        ),
        migrations.RunSQL("UPDATE cohorts_criterion SET key = name; SET CONSTRAINTS ALL IMMEDIATE"),
        migrations.AddConstraint(
            model_name="criterion",
            constraint=models.UniqueConstraint(fields=("cohort", "key"), name="one_criterion_per_key"),
        ),
    ]
