from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("results", "0001_move_models"),
        ("scoring", "0003_identity"),
        ("workspaces", "0004_mask_birth_dates"),
    ]

    operations = [
        migrations.AddField(
            model_name="groupedquestion",
            name="wording",
            field=models.UUIDField(
                help_text="A hash of its plain wording, its cohort and the embedding model.", null=True
            ),
        ),
        migrations.AddIndex(
            model_name="groupedquestion",
            index=models.Index(fields=["wording"], name="question_by_wording"),
        ),
    ]
