from django.db import migrations

FORGET = """
    DELETE FROM calls_agentversion seen WHERE NOT EXISTS (
        SELECT FROM calls_call
        WHERE workspace_id = seen.workspace_id AND agent = seen.agent AND agent_version = seen.version
    )
"""


class Migration(migrations.Migration):
    """Deleting a version's last call used to leave it in the filters."""

    dependencies = [("results", "0002_question_wording"), ("calls", "0006_search_every_word")]
    operations = [migrations.RunSQL(FORGET, migrations.RunSQL.noop)]
