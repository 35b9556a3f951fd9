"""The triggers that note each change to a result or skip, for `scoring.results.rollups` to fold into the tallies.

After a change here, `callqa makemigrations` writes the migration that replaces them.
"""

import pgtrigger

# What one row adds to its cohort's figures. Only a scored result adds more than its status.
# Its questions come apart, so that grouping them later does not count all the rest again.
RESULT_SHARE = """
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
"""
SKIP_SHARE = """
    SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance,
        ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing,
        NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups
    FROM {rows}
"""
COLUMNS = (
    "workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups"
)


def rollup_triggers(share: str) -> list[pgtrigger.Trigger]:
    """One for each kind of statement. A row's old share is taken away, and its new one added."""
    return [
        _trigger("note_insert", pgtrigger.Insert, share, new=1),
        _trigger("note_update", pgtrigger.Update, share, old=-1, new=1),
        _trigger("note_delete", pgtrigger.Delete, share, old=-1),
    ]


def _trigger(name: str, operation: pgtrigger.Operation, share: str, **signs: int) -> pgtrigger.Trigger:
    shares = " UNION ALL ".join(
        f"SELECT *, {sign} AS sign FROM ({share.format(rows=f'{side}_rows')}) AS share" for side, sign in signs.items()
    )
    statement = f"""
        INSERT INTO insights_change ({COLUMNS}, calls)
        SELECT {COLUMNS}, sum(sign) FROM ({shares}) AS shares GROUP BY {COLUMNS} HAVING sum(sign) <> 0;
        RETURN NULL;
    """
    return pgtrigger.Trigger(
        name=name,
        level=pgtrigger.Statement,
        when=pgtrigger.After,
        operation=operation,
        referencing=pgtrigger.Referencing(**{side: f"{side}_rows" for side in signs}),
        func=" ".join(statement.split()),
    )
