import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("results", "0006_tallies_by_release"),
        ("calls", "0008_change_times"),
        ("cohorts", "0004_rereadings"),
        ("scoring", "0007_llm_requests"),
        ("workspaces", "0006_deleted_at"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="result",
            name="note_insert",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="result",
            name="note_update",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="result",
            name="note_delete",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="skip",
            name="note_insert",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="skip",
            name="note_update",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="skip",
            name="note_delete",
        ),
        migrations.AddField(
            model_name="result",
            name="theme_facets",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(), db_default=[], default=list, size=None
            ),
        ),
        migrations.AddField(
            model_name="result",
            name="themes_due",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.AddField(
            model_name="result",
            name="touched_at",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="A trigger sets it on every write."
            ),
        ),
        migrations.AddField(
            model_name="skip",
            name="agent",
            field=models.CharField(blank=True, default="", max_length=255),
        ),
        migrations.AddField(
            model_name="skip",
            name="agent_version",
            field=models.CharField(blank=True, default="", max_length=255),
        ),
        migrations.AddIndex(
            model_name="result",
            index=django.contrib.postgres.indexes.GinIndex(fields=["theme_facets"], name="result_theme_facets"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("status", "scored"), ("themes_due", True)),
                fields=["cohort", "id"],
                name="result_themes_due",
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["cohort", "touched_at"], name="result_by_change"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="result",
            trigger=pgtrigger.compiler.Trigger(
                name="note_insert",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="INSERT INTO insights_change (workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, 1 AS sign FROM ( WITH placed AS ( SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, status, facets, amounts, standing, judge_standing, resolved, question_groups, theme_facets FROM new_rows, LATERAL ( SELECT ('x' || left(md5(coalesce(max(substr(facet, 7)) FILTER (WHERE starts_with(facet, 'agent' || chr(31))), '')), 16))::bit(64)::bigint AS agent_key, ('x' || left(md5(coalesce(max(substr(facet, 9)) FILTER (WHERE starts_with(facet, 'version' || chr(31))), '')), 16))::bit(64)::bigint AS version_key, ('x' || left(md5(coalesce(array_to_string((string_to_array(max(substr(facet, 9)) FILTER (WHERE starts_with(facet, 'release' || chr(31))), chr(31)))[3:], chr(31)), '')), 16))::bit(64)::bigint AS judging_key FROM unnest(facets) facet ) keys ) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM placed WHERE status = 'scored' UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups FROM placed WHERE status = 'scored' AND cardinality(question_groups) > 0 UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, theme_facets, NULL, NULL, NULL, NULL, NULL FROM placed WHERE status = 'scored' AND cardinality(theme_facets) > 0 UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, date_bin('15 minutes', call_time, 'epoch'), 1, ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL FROM placed WHERE status <> 'scored' ) AS share) AS shares GROUP BY workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="29beca0d5fa5257fab9326b1bc8ed14400597ca2",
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
                    func="INSERT INTO insights_change (workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, -1 AS sign FROM ( WITH placed AS ( SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, status, facets, amounts, standing, judge_standing, resolved, question_groups, theme_facets FROM old_rows, LATERAL ( SELECT ('x' || left(md5(coalesce(max(substr(facet, 7)) FILTER (WHERE starts_with(facet, 'agent' || chr(31))), '')), 16))::bit(64)::bigint AS agent_key, ('x' || left(md5(coalesce(max(substr(facet, 9)) FILTER (WHERE starts_with(facet, 'version' || chr(31))), '')), 16))::bit(64)::bigint AS version_key, ('x' || left(md5(coalesce(array_to_string((string_to_array(max(substr(facet, 9)) FILTER (WHERE starts_with(facet, 'release' || chr(31))), chr(31)))[3:], chr(31)), '')), 16))::bit(64)::bigint AS judging_key FROM unnest(facets) facet ) keys ) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM placed WHERE status = 'scored' UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups FROM placed WHERE status = 'scored' AND cardinality(question_groups) > 0 UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, theme_facets, NULL, NULL, NULL, NULL, NULL FROM placed WHERE status = 'scored' AND cardinality(theme_facets) > 0 UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, date_bin('15 minutes', call_time, 'epoch'), 1, ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL FROM placed WHERE status <> 'scored' ) AS share UNION ALL SELECT *, 1 AS sign FROM ( WITH placed AS ( SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, status, facets, amounts, standing, judge_standing, resolved, question_groups, theme_facets FROM new_rows, LATERAL ( SELECT ('x' || left(md5(coalesce(max(substr(facet, 7)) FILTER (WHERE starts_with(facet, 'agent' || chr(31))), '')), 16))::bit(64)::bigint AS agent_key, ('x' || left(md5(coalesce(max(substr(facet, 9)) FILTER (WHERE starts_with(facet, 'version' || chr(31))), '')), 16))::bit(64)::bigint AS version_key, ('x' || left(md5(coalesce(array_to_string((string_to_array(max(substr(facet, 9)) FILTER (WHERE starts_with(facet, 'release' || chr(31))), chr(31)))[3:], chr(31)), '')), 16))::bit(64)::bigint AS judging_key FROM unnest(facets) facet ) keys ) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM placed WHERE status = 'scored' UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups FROM placed WHERE status = 'scored' AND cardinality(question_groups) > 0 UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, theme_facets, NULL, NULL, NULL, NULL, NULL FROM placed WHERE status = 'scored' AND cardinality(theme_facets) > 0 UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, date_bin('15 minutes', call_time, 'epoch'), 1, ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL FROM placed WHERE status <> 'scored' ) AS share) AS shares GROUP BY workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="e0ee4ebfa2f5126e0f6d03d64da117a5d4233b09",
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
                    func="INSERT INTO insights_change (workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, -1 AS sign FROM ( WITH placed AS ( SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, status, facets, amounts, standing, judge_standing, resolved, question_groups, theme_facets FROM old_rows, LATERAL ( SELECT ('x' || left(md5(coalesce(max(substr(facet, 7)) FILTER (WHERE starts_with(facet, 'agent' || chr(31))), '')), 16))::bit(64)::bigint AS agent_key, ('x' || left(md5(coalesce(max(substr(facet, 9)) FILTER (WHERE starts_with(facet, 'version' || chr(31))), '')), 16))::bit(64)::bigint AS version_key, ('x' || left(md5(coalesce(array_to_string((string_to_array(max(substr(facet, 9)) FILTER (WHERE starts_with(facet, 'release' || chr(31))), chr(31)))[3:], chr(31)), '')), 16))::bit(64)::bigint AS judging_key FROM unnest(facets) facet ) keys ) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM placed WHERE status = 'scored' UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, ARRAY[]::text[], NULL, NULL, NULL, resolved, question_groups FROM placed WHERE status = 'scored' AND cardinality(question_groups) > 0 UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, theme_facets, NULL, NULL, NULL, NULL, NULL FROM placed WHERE status = 'scored' AND cardinality(theme_facets) > 0 UNION ALL SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, date_bin('15 minutes', call_time, 'epoch'), 1, ARRAY['status' || chr(31) || status], NULL, NULL, NULL, NULL, NULL FROM placed WHERE status <> 'scored' ) AS share) AS shares GROUP BY workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="dc5269a698614bc072f6c7609ee603adca2940f1",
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
            model_name="result",
            trigger=pgtrigger.compiler.Trigger(
                name="touch",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="IF TG_OP = 'UPDATE' AND (NEW.theme_facets IS DISTINCT FROM OLD.theme_facets OR NEW.themes_due IS DISTINCT FROM OLD.themes_due) THEN IF to_jsonb(NEW) - 'theme_facets' - 'themes_due' - 'standing' = to_jsonb(OLD) - 'theme_facets' - 'themes_due' - 'standing' THEN RETURN NEW; END IF; END IF; PERFORM pg_advisory_xact_lock_shared(7301, hashtext(NEW.workspace_id::text)); NEW.touched_at := clock_timestamp(); RETURN NEW;",
                    hash="8f386d4019770faa0b238c4f0b4dc4fa9d191e58",
                    operation="INSERT OR UPDATE",
                    pgid="pgtrigger_touch_c6316",
                    table="scoring_result",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="result",
            trigger=pgtrigger.compiler.Trigger(
                name="note_deletion",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="PERFORM pg_advisory_xact_lock_shared(7301, hashtext(workspace_id::text)) FROM (SELECT DISTINCT workspace_id FROM old_rows) AS workspaces; INSERT INTO calls_deletion (workspace_id, call_id, result_id, cohort_id, deleted_at) SELECT workspace_id, call_id, id, cohort_id, clock_timestamp() FROM old_rows WHERE workspace_id IN (SELECT id FROM workspaces_workspace WHERE deleted_at IS NULL); RETURN NULL;",
                    hash="bce38e9bb4dd01afa246c8bd5158debc8de86104",
                    level="STATEMENT",
                    operation="DELETE",
                    pgid="pgtrigger_note_deletion_5e33e",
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
                    func="INSERT INTO insights_change (workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, 1 AS sign FROM ( SELECT workspace_id, cohort_id, ('x' || left(md5(coalesce(replace(agent, chr(31), ' '), '')), 16))::bit(64)::bigint AS agent_key, ('x' || left(md5(coalesce(replace(agent_version, chr(31), ' '), '')), 16))::bit(64)::bigint AS version_key, ('x' || left(md5(coalesce(NULL, '')), 16))::bit(64)::bigint AS judging_key, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance, ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing, NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM new_rows ) AS share) AS shares GROUP BY workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="44c203877afe4a105b4364149f50a2116d84cd51",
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
                    func="INSERT INTO insights_change (workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, -1 AS sign FROM ( SELECT workspace_id, cohort_id, ('x' || left(md5(coalesce(replace(agent, chr(31), ' '), '')), 16))::bit(64)::bigint AS agent_key, ('x' || left(md5(coalesce(replace(agent_version, chr(31), ' '), '')), 16))::bit(64)::bigint AS version_key, ('x' || left(md5(coalesce(NULL, '')), 16))::bit(64)::bigint AS judging_key, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance, ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing, NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM old_rows ) AS share UNION ALL SELECT *, 1 AS sign FROM ( SELECT workspace_id, cohort_id, ('x' || left(md5(coalesce(replace(agent, chr(31), ' '), '')), 16))::bit(64)::bigint AS agent_key, ('x' || left(md5(coalesce(replace(agent_version, chr(31), ' '), '')), 16))::bit(64)::bigint AS version_key, ('x' || left(md5(coalesce(NULL, '')), 16))::bit(64)::bigint AS judging_key, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance, ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing, NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM new_rows ) AS share) AS shares GROUP BY workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="9880768c95b9796b2f93542e8293d77a7455a7ca",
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
                    func="INSERT INTO insights_change (workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, calls) SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups, sum(sign) FROM (SELECT *, -1 AS sign FROM ( SELECT workspace_id, cohort_id, ('x' || left(md5(coalesce(replace(agent, chr(31), ' '), '')), 16))::bit(64)::bigint AS agent_key, ('x' || left(md5(coalesce(replace(agent_version, chr(31), ' '), '')), 16))::bit(64)::bigint AS version_key, ('x' || left(md5(coalesce(NULL, '')), 16))::bit(64)::bigint AS judging_key, date_bin('15 minutes', call_time, 'epoch') AS call_time, 1::float AS chance, ARRAY['skip' || chr(31) || reason] AS facets, NULL::numeric[] AS amounts, NULL::float AS standing, NULL::float AS judge_standing, NULL::boolean AS resolved, NULL::uuid[] AS question_groups FROM old_rows ) AS share) AS shares GROUP BY workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, chance, facets, amounts, standing, judge_standing, resolved, question_groups HAVING sum(sign) <> 0; RETURN NULL;",
                    hash="58ec347efd178c2640f4fd901efca861d832fc35",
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
