import django.contrib.postgres.fields
from django.db import migrations, models

import cohorts.models


class Migration(migrations.Migration):
    dependencies = [
        ("cohorts", "0002_criterion_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="cohort",
            name="context",
            field=models.TextField(
                blank=True,
                help_text="Hours, prices and policies. The judge checks the agent against them.",
                max_length=20000,
                verbose_name="facts about the business",
            ),
        ),
        migrations.AddField(
            model_name="cohort",
            name="critical_tags",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=100),
                blank=True,
                default=cohorts.models.default_critical_tags,
                help_text="Any of these tags fails a call, whatever its score.",
                size=50,
            ),
        ),
        migrations.AddField(
            model_name="criterion",
            name="examples",
            field=models.JSONField(
                blank=True, default=cohorts.models.no_examples, validators=[cohorts.models.validate_examples]
            ),
        ),
        migrations.AddField(
            model_name="metricsetting",
            name="critical",
            field=models.BooleanField(default=False, help_text="Failing it fails the call, whatever the score."),
        ),
        # A cohort with nothing to judge is no longer metered.
        migrations.RunSQL(
            """
            UPDATE cohorts_cohort cohort SET enabled = false WHERE NOT step_review_enabled
            AND NOT EXISTS (SELECT FROM cohorts_criterion WHERE cohort_id = cohort.id)
            AND NOT EXISTS (SELECT FROM cohorts_metricsetting WHERE cohort_id = cohort.id)
            """
        ),
    ]
