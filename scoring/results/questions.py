"""The wordings of a question group, and its label."""

from collections import Counter, defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db import connection

from cohorts.models import Cohort
from scoring.results.models import QuestionGroup

WORDINGS_READ = 100


LATEST_QUESTIONS = """
    SELECT wanted, result_id, text FROM unnest(%s::uuid[]) wanted, LATERAL (
        SELECT result_id, text FROM insights_groupedquestion WHERE group_id = wanted ORDER BY id DESC LIMIT %s
    ) latest
"""


def group_label(cohort: Cohort, group_id: UUID) -> str | None:
    name = QuestionGroup.objects.filter(cohort=cohort, pk=group_id).values_list("name", flat=True).first()
    return next(iter(wordings_of(latest_questions([group_id])[group_id])), None) if name == "" else name


def latest_questions(group_ids: Collection[UUID]) -> dict[UUID, list[tuple[UUID, str]]]:
    latest = defaultdict(list)
    with connection.cursor() as cursor:
        cursor.execute(LATEST_QUESTIONS, [list(group_ids), WORDINGS_READ])
        for group_id, result_id, text in cursor:
            latest[group_id].append((result_id, text))
    return latest


def wordings_of(rows: list[tuple[UUID, str]]) -> list[str]:
    """The commonest first, and among equals the shortest."""
    counts = Counter(text for _, text in rows)
    return sorted(counts, key=lambda text: (-counts[text], len(text), text))
