"""The triggers that note each change to a result or skip, for `scoring.results.rollups` to fold into the tallies.

After a change here, `callqa makemigrations` writes the migration that replaces them.
"""

import pgtrigger


def key_of(text: str) -> str:
    """As `_key` in scoring/results/scopes.py."""
    return f"('x' || left(md5(coalesce({text}, '')), 16))::bit(64)::bigint"


def _facet(kind: str) -> str:
    return f"max(substr(facet, {len(kind) + 2})) FILTER (WHERE starts_with(facet, '{kind}' || chr(31)))"


JUDGING = f"array_to_string((string_to_array({_facet('release')}, chr(31)))[3:], chr(31))"
PLACE = "workspace_id, cohort_id, agent_key, version_key, judging_key"
# What one row adds to its cohort's figures. Only a scored result adds more than its status.
# Its questions and themes come apart, so that grouping them later does not count all the rest again.
RESULT_SHARE = f"""
    WITH placed AS (
        SELECT {PLACE}, call_time, chance, status, facets, amounts, standing, judge_standing, resolved,
            question_groups, theme_facets
        FROM {{rows}}, LATERAL (
            SELECT {key_of(_facet("agent"))} AS agent_key, {key_of(_facet("version"))} AS version_key,
                {key_of(JUDGING)} AS judging_key
            FROM unnest(facets) facet
        ) keys
    )
    SELECT {PLACE}, call_time, chance, facets, amounts,
        standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups
    FROM placed WHERE status = 'scored'
    UNION ALL
    SELECT {PLACE}, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups
    FROM placed WHERE status = 'scored' AND cardinality(question_groups) > 0
    UNION ALL
    SELECT {PLACE}, call_time, chance, theme_facets, NULL, NULL, NULL, NULL, NULL
    FROM placed WHERE status = 'scored' AND cardinality(theme_facets) > 0
    UNION ALL
    SELECT {PLACE}, date_bin('15 minutes', call_time, 'epoch'), 1,
        ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL
    FROM placed WHERE status <> 'scored'
"""
SKIP_SHARE = f"""
    SELECT workspace_id, cohort_id, {key_of("replace(agent, chr(31), ' ')")} AS agent_key,
        {key_of("replace(agent_version, chr(31), ' ')")} AS version_key, {key_of("NULL")} AS judging_key,
        date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance,
        ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing,
        NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups
    FROM {{rows}}
"""
COLUMNS = f"{PLACE}, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups"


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
