"""What callers ask most, with names for the groups and the calls behind them."""

from uuid import UUID

from django.db import transaction
from django.db.models import F
from pydantic import BaseModel, Field

from billing.models import Purpose
from cohorts.calls.transcript import storable
from cohorts.models import Cohort
from cohorts.save import hold_cohorts
from qaproject.common import rate_limits
from scoring.insights.embedder import why_ungrouped
from scoring.insights.questions.groups import ungrouped
from scoring.judge.llm.group_names import GROUPS_PER_REQUEST, build_naming_request, read_names
from scoring.judge.llm.schema import needs_llm
from scoring.judge.wording import plain_wording
from scoring.models import Result
from scoring.pipeline import health
from scoring.pipeline.llm.failures import JudgeFailure
from scoring.pipeline.llm.records import llm_client
from scoring.pipeline.servers import server_for
from scoring.results.facets import Facet
from scoring.results.models import QuestionGroup
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.questions import latest_questions, wordings_of
from scoring.results.rollups import totals

DEFAULT_LIMIT, MAX_LIMIT = 20, 50
EXAMPLES = 3
# A group is named again only once it has grown this many times over.
RENAME_GROWTH = 4
SECONDS_BETWEEN_NAMINGS = 600


class Example(BaseModel):
    text: str
    result_id: UUID
    call_id: UUID
    external_id: str


class TopQuestion(BaseModel):
    id: UUID
    label: str
    count: int = Field(description="Calls in which it was asked.")
    resolution_rate: float | None
    examples: list[Example] = Field(description="The latest, whatever the period.")

    @property
    def other_wordings(self) -> list[Example]:
        by_wording = {plain_wording(each.text): each for each in self.examples}
        return [each for wording, each in by_wording.items() if wording != plain_wording(self.label)]


class TopQuestions(BaseModel):
    results: list[TopQuestion]
    next: None = None
    waiting: str | None = Field(description="Why some questions are not grouped yet.")


def top_questions(cohort: Cohort, *, limit: int = DEFAULT_LIMIT, period: Period = ALL_HISTORY) -> TopQuestions:
    found = totals(cohort, [Facet.QUESTION], period, limit=limit).of(Facet.QUESTION)
    counts = {UUID(group_id): total for (group_id,), total in found.items()}
    names = dict(QuestionGroup.objects.filter(pk__in=counts).values_list("pk", "name"))
    latest = latest_questions(counts)
    shown = {group_id: dict(list(dict(rows).items())[:EXAMPLES]) for group_id, rows in latest.items()}
    results = Result.objects.filter(pk__in=[result_id for texts in shown.values() for result_id in texts])
    calls = {row[0]: row for row in results.values_list("pk", "call", "call__external_id")}
    listed = [
        TopQuestion(
            id=group_id,
            label=names.get(group_id) or wordings_of(latest[group_id])[0],
            count=total.calls,
            resolution_rate=total.mean(),
            examples=[
                Example(text=text, result_id=result_id, call_id=calls[result_id][1], external_id=calls[result_id][2])
                for result_id, text in shown[group_id].items()
                if result_id in calls
            ],
        )
        for group_id, total in counts.items()
        if group_id in shown
    ]
    waiting = why_ungrouped(ungrouped().filter(cohort=cohort), "The questions of the latest calls are being grouped.")
    return TopQuestions(results=listed, waiting=waiting)


def name_groups(cohort: Cohort) -> None:
    """One request names all of the largest groups that need it. After a failure they keep their commonest question."""
    judge = server_for(cohort.workspace, cohort.judge_model)
    if judge is None:
        return
    largest = QuestionGroup.objects.filter(cohort=cohort).order_by("-size").values("pk")[:GROUPS_PER_REQUEST]
    due = QuestionGroup.objects.filter(pk__in=largest, size__gt=1, size__gte=F("named_at_size") * RENAME_GROWTH)
    latest = latest_questions(list(due.values_list("pk", flat=True)))
    if not latest or not needs_llm(cohort.rubric) or health.pauses([judge]):
        return
    if rate_limits.spend(f"naming:{cohort.pk}", limit=1, seconds=SECONDS_BETWEEN_NAMINGS):
        return
    wordings = [wordings_of(rows) for rows in latest.values()]
    try:
        with llm_client(judge, workspace=cohort.workspace, purpose=Purpose.NAMING) as llm:
            names = read_names(wordings, llm.ask(build_naming_request(wordings)))
    except JudgeFailure:
        return
    with transaction.atomic():
        # A name may quote a question, and its call may have been deleted while the LLM was being asked.
        hold_cohorts(cohort.workspace, changing=False)
        read = [result_id for rows in latest.values() for result_id, _ in rows]
        present = set(Result.objects.filter(pk__in=read).values_list("pk", flat=True))
        for (group_id, rows), name in zip(latest.items(), names, strict=True):
            if present.issuperset(dict(rows)):
                QuestionGroup.objects.filter(pk=group_id).update(name=storable(name), named_at_size=F("size"))
