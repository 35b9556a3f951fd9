from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0008_change_times"),
    ]

    operations = [
        migrations.AlterField(
            model_name="skip",
            name="reason",
            field=models.CharField(
                choices=[
                    ("disabled", "The cohort is off"),
                    ("not_ended", "The call has not ended"),
                    ("agent", "Another agent"),
                    ("agent_version", "Another agent version"),
                    ("date", "Outside the cohort's dates"),
                    ("too_short", "Too short"),
                    ("too_long", "Too long"),
                    ("voicemail", "Voicemail"),
                    ("disconnection_reason", "Another end reason"),
                    ("extraction_filter", "A fact filter does not match"),
                    ("no_transcript", "No speech"),
                    ("not_sampled", "Not in the sample"),
                    ("weekly_max", "Over the weekly maximum"),
                    ("spend_limit", "Over the spend limit"),
                ],
                max_length=20,
            ),
        ),
    ]
