"""Triggers that note every change to results and skips for the rollups."""

from django.db import migrations

# What one row adds to its cohort's figures. Only a scored result adds more than its status.
# Its questions come apart, so that grouping them later does not count all the rest again.
SHARES = {
    "scoring_result": """
        SELECT workspace_id, cohort_id, call_time, chance, facets, amounts,
            standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups
        FROM {rows} WHERE status = 'scored'
        UNION ALL
        SELECT workspace_id, cohort_id, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups
        FROM {rows} WHERE status = 'scored' AND cardinality(question_groups) > 0
        UNION ALL
        SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch'), 1,
            ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL
        FROM {rows} WHERE status <> 'scored'
    """,
    "scoring_skip": """
        SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance,
            ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing,
            NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups
        FROM {rows}
    """,
}
COLUMNS = (
    "workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups"
)
EVENTS = {"insert": {"NEW": 1}, "update": {"OLD": -1, "NEW": 1}, "delete": {"OLD": -1}}


def trigger(table: str, event: str) -> migrations.RunSQL:
    name, sides = f"{table}_note_{event}", EVENTS[event]
    shares = " UNION ALL ".join(
        f"SELECT *, {sign} AS sign FROM ({SHARES[table].format(rows=f'{side}_rows')}) AS share"
        for side, sign in sides.items()
    )
    function = f"""
        CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO insights_change ({COLUMNS}, calls)
            SELECT {COLUMNS}, sum(sign) FROM ({shares}) AS shares GROUP BY {COLUMNS} HAVING sum(sign) <> 0;
            RETURN NULL;
        END $$
    """
    tables = " ".join(f"{side} TABLE AS {side}_rows" for side in sides)
    create = f"CREATE TRIGGER {name} AFTER {event} ON {table} REFERENCING {tables} EXECUTE FUNCTION {name}()"
    return migrations.RunSQL([function, create], [f"DROP FUNCTION {name} CASCADE"])


class Migration(migrations.Migration):
    dependencies = [("insights", "0001_initial")]

    operations = [
        *(trigger(table, event) for table in SHARES for event in EVENTS),
        # Both tables are queues: few live rows and many dead ones, whatever the size of the database.
        *(
            migrations.RunSQL(
                f"ALTER TABLE {table} SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000)",
                migrations.RunSQL.noop,
            )
            for table in ("insights_change", "scoring_job")
        ),
    ]
