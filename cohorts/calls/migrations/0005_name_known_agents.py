from django.db import migrations

NAME_AGENTS = """
    INSERT INTO calls_agentname (id, workspace_id, agent, name, as_of)
    SELECT gen_random_uuid(), seen.workspace_id, seen.agent, latest.name, latest.started_at
    FROM (SELECT DISTINCT workspace_id, agent FROM calls_agentversion WHERE agent <> '') AS seen,
    LATERAL (
        SELECT left(trim(metadata ->> 'agent_name'), 255) AS name, started_at FROM calls_call
        WHERE workspace_id = seen.workspace_id AND agent = seen.agent AND trim(metadata ->> 'agent_name') <> ''
        ORDER BY started_at DESC LIMIT 1
    ) AS latest
    WHERE latest.name <> seen.agent
"""


class Migration(migrations.Migration):
    dependencies = [("calls", "0004_agent_names")]

    operations = [migrations.RunSQL(NAME_AGENTS, migrations.RunSQL.noop)]
