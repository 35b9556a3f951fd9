"""Marks begin the history, and their notes the thread. Viewers could read those notes, so they are not internal."""

from django.db import migrations

# A result has at most one of each, so its id serves as theirs, and sorts before any that is made later.
HISTORY = """
    INSERT INTO results_findingcorrection (
        id, workspace_id, cohort_id, result_id, author, created_at, kind, key, verdict, judge_verdict,
        turns, digests, note, rubric_version, moved, stands
    )
    SELECT id, workspace_id, cohort_id, id, override_by, coalesce(override_at, now()), 'call', '', override, '',
        '{}', '{}', '', coalesce(rubric_version, 1), false, true
    FROM scoring_result WHERE override IS NOT NULL
"""
THREAD = """
    INSERT INTO results_comment (id, workspace_id, cohort_id, result_id, author, created_at, text, internal)
    SELECT id, workspace_id, cohort_id, id, override_by, coalesce(override_at, now()), override_note, false
    FROM scoring_result WHERE override IS NOT NULL AND override_note <> ''
"""
CORRECTED = """
    UPDATE scoring_result SET reviewed_by = latest.author, reviewed_at = latest.created_at
    FROM (SELECT DISTINCT ON (call_id) * FROM scoring_correction ORDER BY call_id, created_at DESC) latest
    WHERE latest.call_id = scoring_result.call_id
"""
MARKED = """
    UPDATE scoring_result SET reviewed_by = override_by, reviewed_at = coalesce(override_at, now())
    WHERE override IS NOT NULL
"""


class Migration(migrations.Migration):
    dependencies = [("results", "0004_history_and_thread")]

    operations = [migrations.RunSQL([HISTORY, THREAD, CORRECTED, MARKED])]
