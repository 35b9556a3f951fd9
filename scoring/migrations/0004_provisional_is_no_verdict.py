"""A provisional result keeps its evaluation, and loses the columns that lists take for a verdict."""

from django.db import migrations

CLEAR = """
    UPDATE scoring_result SET
        score = NULL, weighted_score = NULL, critical_failure = false, resolved = NULL, amounts = '{}',
        facets = ARRAY(SELECT facet FROM unnest(facets) facet WHERE facet !~ '^(critical|criterion|metric)')
    WHERE status = 'provisional'
"""


class Migration(migrations.Migration):
    dependencies = [("scoring", "0003_identity")]

    operations = [migrations.RunSQL(CLEAR)]
