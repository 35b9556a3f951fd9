"""Models change app, and their tables stay as they are."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("insights", "0002_note_changes"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.DeleteModel(
                    name="Change",
                ),
                migrations.RemoveField(
                    model_name="groupedquestion",
                    name="group",
                ),
                migrations.RemoveField(
                    model_name="groupedquestion",
                    name="result",
                ),
                migrations.RemoveField(
                    model_name="groupedquestion",
                    name="workspace",
                ),
                migrations.RemoveField(
                    model_name="questiongroup",
                    name="cohort",
                ),
                migrations.RemoveField(
                    model_name="questiongroup",
                    name="workspace",
                ),
                migrations.DeleteModel(
                    name="Tally",
                ),
                migrations.DeleteModel(
                    name="GroupedQuestion",
                ),
                migrations.DeleteModel(
                    name="QuestionGroup",
                ),
            ]
        )
    ]
