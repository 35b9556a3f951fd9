"""What a cohort's judge has been taught, as the Teach tab and the API show it."""

from collections import defaultdict
from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from django.db.models import Exists, F, OuterRef
from pydantic import BaseModel, Field

from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec
from scoring.accuracy.replays.models import Replay
from scoring.accuracy.replays.report import Outcome, ReplayReport, report_of
from scoring.accuracy.teaching.examples import Example, examples_of, kept_for_the_test, teachable
from scoring.accuracy.teaching.lessons import distilled_digests, lessons_of
from scoring.accuracy.teaching.models import LessonSource, Run
from scoring.judge.corrected_findings import FindingKind
from scoring.judge.taught import Taught, TaughtCriterion
from scoring.models import JudgeKind
from scoring.pipeline.judges import judge_for
from scoring.pipeline.taught.current import standing_teachings, taught_by
from scoring.pipeline.taught.models import Teaching
from scoring.results.models import FindingCorrection

TEACHINGS_SHOWN = 20


class SourceOfLesson(BaseModel):
    result_id: UUID
    external_id: str
    stands: bool = Field(description="False once the reviewer's verdict has been changed or withdrawn.")


class LessonState(BaseModel):
    id: UUID
    text: str
    state: Literal["proposed", "in_use", "rejected"]
    sources: list[SourceOfLesson]
    contradicts: list[str] = Field(description="Lessons in use that the LLM says this one goes against.")


class HeldOutCalls(BaseModel):
    right: int
    wrong: int
    unsure: int


class CriterionState(BaseModel):
    key: str
    name: str
    state: Literal["rule", "untaught", "taught", "lapsed"] = Field(
        description="`lapsed`: it was taught under another wording or embedding model."
    )
    examples: int = Field(default=0, description="The calls whose verdicts would teach it now.")
    new_examples: int = Field(default=0, description="Those that were given, changed or withdrawn since it was taught.")
    kept_for_the_test: int = Field(default=0, description="Corrections on calls that were in the audit first.")
    held_out: HeldOutCalls | None = Field(
        default=None, description="The offline judge, cross-validated on those calls."
    )
    note: str = Field(default="", description="What came of the last request to teach it.")
    lessons: list[LessonState] = []

    @property
    def rejected(self) -> list[LessonState]:
        return [each for each in self.lessons if each.state == "rejected"]


class TeachingState(BaseModel):
    id: UUID
    number: int
    state: Literal["in_use", "earlier", "undone"]
    changes: dict[str, str] = Field(description="By the criterion's name.")
    author: str
    created_at: datetime
    outcome: Outcome | None = Field(description="Of its replay on the audit's labels. Null while that runs.")

    @property
    def listed_changes(self) -> list[tuple[str, str]]:
        """A template would take a criterion that is named "items" for the method."""
        return list(self.changes.items())

    @classmethod
    def of(cls, teaching: Teaching, cohort: Cohort, in_use: Teaching | None, replay: Replay | None) -> Self:
        return cls(
            id=teaching.pk,
            number=teaching.number,
            state="undone" if teaching.undone_at else "in_use" if teaching == in_use else "earlier",
            changes={
                cohort.rubric.name_of(key, "A removed criterion"): words for key, words in teaching.changes.items()
            },
            author=teaching.author,
            created_at=teaching.created_at,
            outcome=None if replay and replay.due_at else (replay and replay.outcome) or "unproven",
        )


class TeachingWithReplay(TeachingState):
    replay: ReplayReport | None


class CohortTeaching(BaseModel):
    pending: bool = Field(description="A request to teach has yet to end.")
    error: str = Field(description="Why the last one failed, or is waiting to try again.")
    judge: JudgeKind
    judge_version: str
    criteria: list[CriterionState]
    teachings: list[TeachingState] = Field(description=f"The newest {TEACHINGS_SHOWN}.")

    @property
    def is_working(self) -> bool:
        return self.pending or any(each.outcome is None for each in self.teachings)


def teaching_with_replay(teaching: Teaching) -> TeachingWithReplay:
    replay, in_use = Replay.objects.filter(teaching=teaching).first(), standing_teachings(teaching.cohort_id).first()
    state = TeachingState.of(teaching, teaching.cohort, in_use, replay)
    return TeachingWithReplay(**dict(state), replay=report_of(replay) if replay else None)


def teaching_of(cohort: Cohort) -> CohortTeaching:
    # Read first: a run that has ended has by then stored all that it taught.
    runs = list(Run.objects.filter(cohort=cohort).order_by("pk"))
    criteria, in_use = teachable(cohort), standing_teachings(cohort.pk).first()
    taught = taught_by(in_use)
    judge, examples = judge_for(cohort, cohort.rubric, taught), examples_of(cohort, criteria)
    lessons, read = _lessons(cohort, criteria, taught), distilled_digests(cohort) if judge.server else None
    kept = kept_for_the_test(cohort)
    notes = {key: note for run in runs for key, note in run.notes.items()}

    def state_of(criterion: CriterionSpec) -> CriterionState:
        key = criterion.key
        if criterion.rule:
            return CriterionState(key=key, name=criterion.name, state="rule")
        part, own = taught.of(criterion), [each for each in examples[key] if not (judge.server and each.denied)]
        is_taught = part.lessons if judge.server else part.learning
        has_lapsed = key in taught.criteria and not (part.lessons or part.learning)
        return CriterionState(
            key=key,
            name=criterion.name,
            state="taught" if is_taught else "lapsed" if has_lapsed else "untaught",
            examples=len(own),
            new_examples=_new(criterion, part, own, read),
            kept_for_the_test=kept[key],
            held_out=HeldOutCalls(**vars(part.learning.held_out)) if part.learning and not judge.server else None,
            note=notes.get(key, ""),
            lessons=lessons[key],
        )

    teachings = list(cohort.teachings.defer("content").order_by("-number")[:TEACHINGS_SHOWN])
    replays = {each.teaching_id: each for each in Replay.objects.filter(teaching__in=teachings).defer("rubric")}
    return CohortTeaching(
        pending=any(run.due_at for run in runs),
        error=next((run.error for run in reversed(runs) if run.error), ""),
        judge=judge.kind,
        judge_version=judge.version,
        criteria=[state_of(each) for each in cohort.rubric.criteria],
        teachings=[TeachingState.of(each, cohort, in_use, replays.get(each.pk)) for each in teachings],
    )


def _new(
    criterion: CriterionSpec, part: TaughtCriterion, examples: list[Example], read: dict[tuple[str, UUID], str] | None
) -> int:
    if read is not None:
        return sum(read.get((criterion.key, e.result_id)) != e.digest_under(criterion) for e in examples)
    now = {str(each.result_id): each.digest_under(criterion) for each in examples}
    then = part.learning.sources if part.learning else {}
    changed = sum(then.get(result) != digest for result, digest in now.items())
    return max(changed, len(then.keys() - now.keys()))


def _lessons(cohort: Cohort, criteria: list[CriterionSpec], taught: Taught) -> dict[str, list[LessonState]]:
    lessons, sources, found = list(lessons_of(cohort, criteria)), defaultdict(list), defaultdict(list)
    same = {"result": OuterRef("result"), "key": OuterRef("lesson__key"), "verdict": OuterRef("verdict")}
    stands = Exists(FindingCorrection.objects.filter(kind=FindingKind.CRITERION, stands=True, **same))
    rows = LessonSource.objects.filter(lesson__in=lessons).annotate(stands=stands).order_by("pk")
    for row in rows.values("lesson", "result_id", "stands", external_id=F("result__call__external_id")):
        sources[row["lesson"]].append(SourceOfLesson.model_validate(row))
    held = {each.key: taught.of(each).lessons for each in criteria}
    in_use = {lesson.pk: lesson.text for lesson in lessons if lesson.text in held[lesson.key]}
    for lesson in lessons:
        found[lesson.key].append(
            LessonState(
                id=lesson.pk,
                text=lesson.text,
                state="in_use" if lesson.pk in in_use else "rejected" if lesson.rejected else "proposed",
                sources=sources[lesson.pk],
                contradicts=[in_use[other] for other in lesson.contradicts if other in in_use],
            )
        )
    return found
