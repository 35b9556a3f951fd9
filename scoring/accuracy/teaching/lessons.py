"""An LLM's lessons: proposed from reviewers' verdicts, and in its prompt only once an admin has approved them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from billing.models import Purpose
from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec
from qaproject.workspaces.models import Actor
from scoring.accuracy.teaching.examples import Example, as_worded_now, examples_of, teachable
from scoring.accuracy.teaching.models import Lesson, LessonSource
from scoring.accuracy.teaching.versions import adopt, hold_teaching, note_taught
from scoring.judge.corrections import corrected
from scoring.judge.llm import lessons as distilling
from scoring.judge.llm.lessons import Proposal, Reviewed, Screen
from scoring.judge.text import counted, listed
from scoring.models import Result
from scoring.pipeline.llm.records import llm_client
from scoring.pipeline.servers import LlmServer
from scoring.pipeline.taught.current import taught_now
from scoring.pipeline.taught.models import TaughtCall
from scoring.results.corrected_turns import corrections_of

NO_MISTAKE = "Reviewers have only confirmed the judge so far, so there is nothing for it to learn."
NOTHING_NEW = "No verdict is new since lessons were last proposed."
REJECTED_SHOWN = 10


@dataclass(frozen=True)
class Distilled:
    """`examples` are those that the LLM read, in the order that a proposal's cases refer to."""

    criterion: CriterionSpec
    examples: list[Example] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    note: str = ""


def lessons_of(cohort: Cohort, criteria: Sequence[CriterionSpec]) -> QuerySet[Lesson]:
    """Those drawn under an earlier wording have lapsed."""
    return Lesson.objects.filter(as_worded_now(cohort, criteria)).order_by("pk")


def distilled_digests(cohort: Cohort) -> dict[tuple[str, UUID], str]:
    rows = TaughtCall.objects.filter(cohort=cohort).exclude(distilled="")
    return {(key, result): digest for key, result, digest in rows.values_list("key", "result", "distilled")}


def distil(cohort: Cohort, criterion: CriterionSpec, server: LlmServer) -> Distilled:
    """One request, or none if no verdict is new. Raises JudgeFailure."""
    verdicts = [each for each in reversed(examples_of(cohort, [criterion])[criterion.key]) if not each.denied]
    read = distilled_digests(cohort)
    new = [each for each in verdicts if read.get((criterion.key, each.result_id)) != each.digest_under(criterion)]
    if not any(each.verdict != each.judge_verdict or each.note for each in new):
        return Distilled(criterion, note=NO_MISTAKE if new else NOTHING_NEW if verdicts else "")
    chosen = _balanced(new)[: distilling.CASES_PER_REQUEST]
    # Earlier verdicts fill the room that is left, so that a lesson does not go against them.
    chosen += _balanced([each for each in verdicts if each not in new])[: distilling.CASES_PER_REQUEST - len(chosen)]
    cases = _cases(criterion, chosen)
    held = taught_now(cohort.pk).of(criterion).lessons
    rejected = lessons_of(cohort, [criterion]).filter(rejected=True).reverse().values_list("text", flat=True)
    request = distilling.build_lessons_request(criterion, [*cases.values()], held, [*rejected[:REJECTED_SHOWN]])
    with llm_client(server, workspace=cohort.workspace, purpose=Purpose.TEACHING) as llm:
        proposals = distilling.read_lessons(llm.ask(request), len(cases), held)
    screen = _screen(cohort, criterion, cases.values())
    faults = [screen.fault(each.text) if each.cases else "names no call that it rests on" for each in proposals]
    kept = [each for each, fault in zip(proposals, faults, strict=True) if not fault]
    return Distilled(criterion, list(cases), kept, [fault for fault in faults if fault])


def _balanced(examples: Sequence[Example]) -> list[Example]:
    """Misses, false alarms and confirmations in turn. People mostly read failed calls, so false alarms abound."""
    kinds: dict[tuple[bool, bool], list[Example]] = {
        (agrees, fails): [] for agrees in (False, True) for fails in (True, False)
    }
    for each in examples:
        kinds[each.verdict == each.judge_verdict, each.verdict == "fail"].append(each)
    return [each for each in chain.from_iterable(zip_longest(*kinds.values())) if each]


def _cases(criterion: CriterionSpec, examples: Sequence[Example]) -> dict[Example, Reviewed]:
    results = Result.objects.select_related("call", "evaluation").in_bulk([each.result_id for each in examples])
    corrections, cases = corrections_of(result.call for result in results.values()), {}
    for each in examples:
        if result := results.get(each.result_id):
            judged = result.evaluation.judgement.criteria if result.evaluation else ()
            reasons = (own.reason for own in judged if (own.key, own.verdict) == (criterion.key, each.judge_verdict))
            call = corrected(result.call.transcript, corrections[result.call_id])
            cases[each] = Reviewed(call, each.verdict, each.turns, each.note, each.judge_verdict, next(reasons, ""))
    return cases


def _screen(cohort: Cohort, criterion: CriterionSpec, cases: Collection[Reviewed]) -> Screen:
    own_words = f"{criterion.name}\n{criterion.description}\n{cohort.rubric.context}"
    return Screen([each.call for each in cases], [each.note for each in cases], own_words)


def store_proposals(cohort: Cohort, distilled: Distilled, rubric_version: int) -> str:
    """Call it under `hold_teaching`. Returns what came of it, in words for the admin."""
    criterion, examples = distilled.criterion, distilled.examples
    if not examples:
        return distilled.note
    if Result.objects.filter(pk__in=[each.result_id for each in examples]).count() < len(examples):
        return "A call was deleted while the LLM read it, so its lessons were dropped. Propose lessons again."
    # If every lesson was dropped, the same verdicts are worth another request.
    if distilled.proposals or not distilled.faults:
        note_taught(cohort, criterion, examples, distilled=True)
    known, added = {each.text: each.pk for each in lessons_of(cohort, [criterion])}, 0
    own = {"workspace_id": cohort.workspace_id}
    for proposal in distilled.proposals:
        if proposal.text.casefold() not in map(str.casefold, known):
            lesson = Lesson.objects.create(
                cohort=cohort,
                key=criterion.key,
                rubric_version=rubric_version,
                text=proposal.text,
                contradicts=[known[text] for text in proposal.contradicts if text in known],
                **own,
            )
            LessonSource.objects.bulk_create(
                LessonSource(lesson=lesson, result_id=examples[at].result_id, verdict=examples[at].verdict, **own)
                for at in proposal.cases
            )
            known[lesson.text], added = lesson.pk, added + 1
    dropped = [f"One was dropped because it {fault}." for fault in distilled.faults]
    return " ".join(
        [f"The LLM read {counted(len(examples), 'call')} and proposed {counted(added, 'new lesson')}.", *dropped]
    )


@transaction.atomic
def review_lessons(*, cohort: Cohort, approve: Mapping[UUID, str], reject: Collection[UUID], actor: Actor) -> None:
    """All of it is one new version of the judge, or nothing. `approve` gives each a new text, or an empty one.

    Rejecting a lesson that is in use takes it out. Raises ValidationError.
    """
    hold_teaching(cohort)
    criteria, named = {each.key: each for each in teachable(cohort)}, {*approve, *reject}
    lessons = list(lessons_of(cohort, [*criteria.values()]).filter(pk__in=named))
    if len(lessons) < len(named):
        raise ValidationError("A lesson is gone: its calls were deleted, or its criterion was reworded.")
    if set(approve) & set(reject):
        raise ValidationError("A lesson cannot be both approved and rejected.")
    taught, changes = taught_now(cohort.pk), {}
    for key in dict.fromkeys(lesson.key for lesson in lessons):
        criterion, own = criteria[key], [lesson for lesson in lessons if lesson.key == key]
        before = taught.of(criterion).lessons
        for lesson in own:
            lesson.rejected = lesson.pk in reject
            if (text := " ".join(approve.get(lesson.pk, "").split())) and text != lesson.text:
                _reword(lesson, criterion, text)
            lesson.save(update_fields=["rejected", "text"])
        out = {lesson.text for lesson in own if lesson.rejected}
        after = tuple(text for text in dict.fromkeys([*before, *(lesson.text for lesson in own)]) if text not in out)
        _check_room(criterion, after)
        if after != before:
            counts = {"added": len({*after} - {*before}), "removed": len({*before} - {*after})}
            changes[key] = listed(f"{verb} {counted(count, 'lesson')}" for verb, count in counts.items() if count)
            taught = taught.changed(criterion, lessons=after)
    if changes:
        adopt(cohort=cohort, taught=taught, changes=changes, author=str(actor))


def _reword(lesson: Lesson, criterion: CriterionSpec, text: str) -> None:
    """A version finds a lesson's sources by its text, so one that any version holds keeps its words."""
    cohort = lesson.cohort
    if cohort.teachings.filter(content__criteria__contains={lesson.key: {"lessons": [lesson.text]}}).exists():
        raise ValidationError("A lesson that has been in use cannot be reworded. Reject it, or approve it as it is.")
    sources = [Example(result, "pass", ()) for result in lesson.sources.values_list("result", flat=True)]
    if fault := _screen(cohort, criterion, _cases(criterion, sources).values()).fault(text):
        raise ValidationError(f"A lesson of “{criterion.name}” {fault}. Put it in general words.")
    lesson.text = text


def _check_room(criterion: CriterionSpec, lessons: Sequence[str]) -> None:
    most, longest = distilling.LESSONS_PER_CRITERION, distilling.CHARACTERS_PER_CRITERION
    if len(lessons) > most or sum(map(len, lessons)) > longest:
        raise ValidationError(
            f"“{criterion.name}” may have {most} lessons of {longest:,} characters in all. Remove one to make room."
        )
