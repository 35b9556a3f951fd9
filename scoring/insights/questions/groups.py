"""Putting the questions of newly scored calls into their cohort's groups."""

from collections.abc import Mapping, Sequence
from itertools import islice
from uuid import UUID, uuid5

import numpy as np
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, F, Func, OuterRef, UUIDField, Value
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.common import bulk, locks
from scoring.insights.embedder import embedder
from scoring.judge.embedding import Embed
from scoring.judge.grouping import group_by_meaning
from scoring.judge.wording import plain_wording
from scoring.models import Result, ResultQuerySet
from scoring.results.models import GroupedQuestion, QuestionGroup

BATCH = 200
# A question is compared with this many groups at most, so its cost does not grow with the cohort.
LARGEST_GROUPS, RECENT_GROUPS = 1500, 500
GROUPS_OF_WORDINGS = """
    SELECT wanted, group_id FROM unnest(%s::uuid[]) wanted,
    LATERAL (SELECT group_id FROM insights_groupedquestion WHERE wording = wanted LIMIT 1) asked
"""


def ungrouped() -> ResultQuerySet:
    return Result.objects.scored().filter(question_groups=None)


def group_some() -> bool:
    """One batch for each cohort that has questions waiting. Returns whether any was grouped."""
    cohorts = list(Cohort.objects.filter(Exists(ungrouped().filter(cohort=OuterRef("pk")))))
    embed = embedder() if cohorts else None
    return bool(embed and sum(_group_batch(cohort, embed) for cohort in cohorts))


@transaction.atomic
def _group_batch(cohort: Cohort, embed: Embed) -> int:
    if not locks.try_hold(f"questions:{cohort.pk}"):
        return 0
    waiting = ungrouped().filter(cohort=cohort).order_by("pk")
    rows = waiting.values_list("evaluation", "evaluation__content__questions")[:BATCH]
    asked: dict[UUID | None, list[str]] = {
        evaluation: [question["text"] for question in questions] for evaluation, questions in rows
    }
    plain = {text: plain_wording(text) for texts in asked.values() for text in texts}
    wordings = {text: uuid5(cohort.pk, f"{settings.EMBEDDING_MODEL} {each}") for text, each in plain.items()}
    distinct = {wordings[text]: each for text, each in plain.items()}
    vectors = dict(zip(distinct, embed(list(distinct.values())), strict=True))
    # Locked only now, after the slow part. A result that was re-scored meanwhile waits for the next batch.
    results = list(waiting.filter(evaluation__in=asked).locked().only("evaluation"))
    texts = [text for result in results for text in asked[result.evaluation_id]]
    group_ids = iter(_assign(cohort, [wordings[text] for text in texts], vectors) if texts else ())

    before = GroupedQuestion.objects.filter(result__in=results)
    left = set(before.values_list("group", flat=True))
    before.delete()
    questions = []
    for result in results:
        result.question_groups = its_groups = list(islice(group_ids, len(asked[result.evaluation_id])))
        questions += [
            GroupedQuestion(
                workspace_id=cohort.workspace_id, group_id=group_id, result=result, text=text, wording=wordings[text]
            )
            for text, group_id in zip(asked[result.evaluation_id], its_groups, strict=True)
        ]
    bulk.insert(questions)
    bulk.update(results, ["question_groups"])
    QuestionGroup.objects.filter(pk__in=left, questions=None).delete()
    return len(results)


def _assign(cohort: Cohort, wordings: list[UUID], vector_of: Mapping[UUID, np.ndarray]) -> list[UUID]:
    with connection.cursor() as cursor:
        cursor.execute(GROUPS_OF_WORDINGS, [list(set(wordings))])
        group_of = dict(cursor.fetchall())
    stored = QuestionGroup.objects.filter(cohort=cohort, embedding_model=settings.EMBEDDING_MODEL)
    candidates = {*stored.order_by("-size")[:LARGEST_GROUPS], *stored.order_by("-grown_at")[:RECENT_GROUPS]}
    groups = sorted({*candidates, *stored.filter(pk__in=group_of.values())}, key=lambda group: group.pk)
    row_of = {group.pk: row for row, group in enumerate(groups)}
    known = {vector_of[wording].tobytes(): row_of[pk] for wording, pk in group_of.items() if pk in row_of}
    vectors = np.array([vector_of[wording] for wording in wordings])
    sums = np.array([np.frombuffer(group.vector_sum, dtype=np.float32) for group in groups])
    sizes = [group.size for group in groups]
    grouping = group_by_meaning(sums.reshape(len(groups), vectors.shape[1]), sizes, vectors, known)

    identity = {"workspace_id": cohort.workspace_id, "cohort": cohort, "embedding_model": settings.EMBEDDING_MODEL}
    groups += [QuestionGroup(size=0, **identity) for _ in grouping.sizes[len(groups) :]]
    grown = []
    for group, vector_sum, size in zip(groups, grouping.sums, grouping.sizes, strict=True):
        if size > group.size:
            group.vector_sum, group.size, group.grown_at = vector_sum.tobytes(), int(size), timezone.now()
            grown.append(group)
    QuestionGroup.objects.bulk_create(
        grown, update_conflicts=True, unique_fields=["id"], update_fields=["vector_sum", "size", "grown_at"]
    )
    for gone, kept in grouping.merges.items():
        _merge(groups[gone], groups[kept])
    return [groups[row].pk for row in grouping.groups]


def _merge(gone: QuestionGroup, kept: QuestionGroup) -> None:
    ids: Sequence[Value] = [Value(group.pk, UUIDField()) for group in (gone, kept)]
    Result.objects.filter(question_groups__contains=[gone.pk]).update(
        question_groups=Func(F("question_groups"), *ids, function="array_replace", output_field=UUIDField())
    )
    gone.questions.update(group=kept)
    gone.delete()
