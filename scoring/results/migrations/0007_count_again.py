"""Counts every result and skip into the tallies, now also by agent, version and judging."""

from django.db import migrations

NAME_SKIPS = """
    UPDATE scoring_skip skip SET agent = call.agent, agent_version = call.agent_version
    FROM calls_call call WHERE call.id = skip.call_id AND (call.agent, call.agent_version) <> ('', '')
"""
KEY = "('x' || left(md5(coalesce({}, '')), 16))::bit(64)::bigint"
FACET = "max(substr(own, length('{0}') + 2)) FILTER (WHERE starts_with(own, '{0}' || chr(31)))"
JUDGING = f"array_to_string((string_to_array({FACET.format('release')}, chr(31)))[3:], chr(31))"
SHARES = f"""
    SELECT workspace_id, cohort_id, agent_key, version_key, judging_key, call_time, facet, amount, weight
    FROM scoring_result, LATERAL (
        SELECT {KEY.format(FACET.format("agent"))} AS agent_key, {KEY.format(FACET.format("version"))} AS version_key,
            {KEY.format(JUDGING)} AS judging_key,
            CASE WHEN status = 'scored' THEN round((1 / chance)::numeric, 6) ELSE 1 END AS weight
        FROM unnest(facets) own
    ) keys, LATERAL (
        SELECT * FROM (
            SELECT * FROM unnest(facets, amounts)
            UNION ALL SELECT 'standing' || chr(31) || standing, NULL WHERE standing IS NOT NULL
            UNION ALL SELECT 'judge_standing' || chr(31) || judge_standing, NULL WHERE judge_standing IS NOT NULL
            UNION ALL SELECT DISTINCT 'question' || chr(31) || id, 100 * resolved::int FROM unnest(question_groups) id
        ) scored WHERE status = 'scored'
        UNION ALL SELECT 'status' || chr(31) || status, NULL WHERE status <> 'scored'
    ) share(facet, amount)
    UNION ALL
    SELECT workspace_id, cohort_id, {KEY.format("replace(agent, chr(31), ' ')")},
        {KEY.format("replace(agent_version, chr(31), ' ')")}, {KEY.format("NULL")}, call_time,
        'skip' || chr(31) || reason, NULL, 1
    FROM scoring_skip
"""
COUNT = f"""
    INSERT INTO insights_tally (
        workspace_id, cohort_id, agent_key, version_key, judging_key, span, bucket, facet, kind,
        calls, weight, measured, total, squared_weight, squared_total
    )
    SELECT workspace_id, cohort_id, agent_key * scoped, version_key * scoped, judging_key * scoped, span,
        date_bin(span * interval '1 second', bucket, 'epoch'), facet, split_part(facet, chr(31), 1),
        sum(calls), sum(weight), sum(measured), sum(total), sum(squared_weight), sum(squared_total)
    FROM (
        SELECT workspace_id, cohort_id, agent_key, version_key, judging_key,
            date_bin('15 minutes', call_time, 'epoch') AS bucket, facet COLLATE "C" AS facet, count(*) AS calls,
            sum(weight) AS weight, sum(CASE WHEN amount IS NULL THEN 0 ELSE weight END) AS measured,
            sum(weight * coalesce(amount, 0)) AS total, sum(weight * weight) AS squared_weight,
            sum(weight * coalesce(amount * amount, 0)) AS squared_total
        FROM ({SHARES}) shares GROUP BY 1, 2, 3, 4, 5, 6, 7
    ) quarters, unnest(ARRAY[32 * 86400, 86400, 900]) span, unnest(ARRAY[0, 1]) scoped
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
"""


class Migration(migrations.Migration):
    dependencies = [("results", "0006_tallies_by_release"), ("scoring", "0008_change_times")]
    operations = [
        migrations.RunSQL(
            [
                "LOCK scoring_result, scoring_skip",
                "SET LOCAL work_mem = '128MB'",
                NAME_SKIPS,
                "TRUNCATE insights_change, insights_tally",
                COUNT,
            ],
            migrations.RunSQL.noop,
        )
    ]
