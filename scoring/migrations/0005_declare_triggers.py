"""Swaps the rollups' triggers for declared ones in one transaction, so that each change is noted exactly once."""

import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0004_provisional_is_no_verdict"),
        ("insights", "0002_note_changes"),
    ]

    operations = [
        migrations.RunSQL("LOCK scoring_result, scoring_skip"),
        *(
            migrations.RunSQL(f"DROP FUNCTION {table}_note_{event} CASCADE")
            for table in ("scoring_result", "scoring_skip")
            for event in ("insert", "update", "delete")
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="result",
            trigger=pgtrigger.compiler.Trigger(
                name="note_insert",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="INSERT INTO insights_change (workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, 1 AS sign FROM ( SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM new_rows WHERE status = 'scored' UNION ALL SELECT workspace_id, cohort_id, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups FROM new_rows WHERE status = 'scored' AND cardinality(question_groups) > 0 UNION ALL SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch'), 1, ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL FROM new_rows WHERE status <> 'scored' ) AS share) AS shares GROUP BY workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="5e6b46823fc62f1f6babe034a335fd6d026aea05",
                    level="STATEMENT",
                    operation="INSERT",
                    pgid="pgtrigger_note_insert_f1dbd",
                    referencing="REFERENCING NEW TABLE AS new_rows ",
                    table="scoring_result",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="result",
            trigger=pgtrigger.compiler.Trigger(
                name="note_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="INSERT INTO insights_change (workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, -1 AS sign FROM ( SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM old_rows WHERE status = 'scored' UNION ALL SELECT workspace_id, cohort_id, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups FROM old_rows WHERE status = 'scored' AND cardinality(question_groups) > 0 UNION ALL SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch'), 1, ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL FROM old_rows WHERE status <> 'scored' ) AS share UNION ALL SELECT *, 1 AS sign FROM ( SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM new_rows WHERE status = 'scored' UNION ALL SELECT workspace_id, cohort_id, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups FROM new_rows WHERE status = 'scored' AND cardinality(question_groups) > 0 UNION ALL SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch'), 1, ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL FROM new_rows WHERE status <> 'scored' ) AS share) AS shares GROUP BY workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="745dd45f709a57683ff0be41f2a62066e37218e4",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_note_update_63710",
                    referencing="REFERENCING OLD TABLE AS old_rows  NEW TABLE AS new_rows ",
                    table="scoring_result",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="result",
            trigger=pgtrigger.compiler.Trigger(
                name="note_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="INSERT INTO insights_change (workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, -1 AS sign FROM ( SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM old_rows WHERE status = 'scored' UNION ALL SELECT workspace_id, cohort_id, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups FROM old_rows WHERE status = 'scored' AND cardinality(question_groups) > 0 UNION ALL SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch'), 1, ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL FROM old_rows WHERE status <> 'scored' ) AS share) AS shares GROUP BY workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="2a760698ca879dbe4714566e51d5c8d5993db5d7",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_note_delete_379c6",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="scoring_result",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="skip",
            trigger=pgtrigger.compiler.Trigger(
                name="note_insert",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="INSERT INTO insights_change (workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, 1 AS sign FROM ( SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance, ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing, NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM new_rows ) AS share) AS shares GROUP BY workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="d133e8d5ec95c3746c9d1eb3dd3eccc4d6b561f7",
                    level="STATEMENT",
                    operation="INSERT",
                    pgid="pgtrigger_note_insert_f7e3e",
                    referencing="REFERENCING NEW TABLE AS new_rows ",
                    table="scoring_skip",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="skip",
            trigger=pgtrigger.compiler.Trigger(
                name="note_update",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="INSERT INTO insights_change (workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, -1 AS sign FROM ( SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance, ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing, NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM old_rows ) AS share UNION ALL SELECT *, 1 AS sign FROM ( SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance, ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing, NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM new_rows ) AS share) AS shares GROUP BY workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="3e543f7485af206dcb181e2be87eff0c3067f1e1",
                    level="STATEMENT",
                    operation="UPDATE",
                    pgid="pgtrigger_note_update_2d011",
                    referencing="REFERENCING OLD TABLE AS old_rows  NEW TABLE AS new_rows ",
                    table="scoring_skip",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="skip",
            trigger=pgtrigger.compiler.Trigger(
                name="note_delete",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="INSERT INTO insights_change (workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, -1 AS sign FROM ( SELECT workspace_id, cohort_id, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance, ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing, NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM old_rows ) AS share) AS shares GROUP BY workspace_id, cohort_id, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="b3b8603ad2817bb64916b8fa81836eb7eb09609a",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_note_delete_1d332",
                    referencing="REFERENCING OLD TABLE AS old_rows ",
                    table="scoring_skip",
                    when="AFTER",
                ),
            ),
        ),
    ]
