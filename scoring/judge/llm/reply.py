"""Reads an LLM's replies, one for each part of the call, into one opinion."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from cohorts.calls.transcript import Transcript
from cohorts.rubric import Rubric
from cohorts.tags import DEAD_AIR
from scoring.judge.llm.parts import split_call
from scoring.judge.llm.schema import (
    FieldAnswer,
    InvalidReply,
    MetricAnswer,
    OwnStepAnswer,
    PartialCriterionAnswer,
    QuestionAnswer,
    StepAnswer,
    judged_criteria,
    judged_metrics,
    reply_model,
    step_key,
    validated,
)
from scoring.judge.steps import Step
from scoring.judge.verdicts import Decision, Measurement, Opinion, Question, StepReview, Tag

RATING_SCORES = {"flawless": 100, "minor_fault": 75, "clear_fault": 50, "serious_fault": 25, "unacceptable": 0}
# A breach anywhere fails; a requirement is met if any part shows it, and fails if none does.
VERDICT_PRECEDENCE = ("fail", "pass", "unsure", "not_shown", "not_applicable")
BUILT_IN_FIELDS = {"score", "call_quality_score", "sentiment", "overall_sentiment", "summary", "tags"}
PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]{1,6})?")
NAME_LENGTH = 100
TEXT_LENGTH = 500
SHORTEST_FAULT = 16
NO_REASON = "The judge gave no reason."


def read_replies(call: Transcript, rubric: Rubric, replies: Sequence[str]) -> Opinion:
    """Steps and turns are numbered over the whole call, so a shifted split cannot move an answer to another step."""
    parts = split_call(call, with_steps=rubric.step_review)
    if len(replies) != len(parts):
        raise InvalidReply(f"The call needs {len(parts)} replies, not {len(replies)}.")
    answers: list[Any] = [
        validated(reply_model(rubric, part, whole_call=len(parts) == 1), reply)
        for part, reply in zip(parts, replies, strict=True)
    ]
    turns = range(len(call.turns))
    visits: dict[Step, list[StepAnswer | OwnStepAnswer]] = {}
    for part, answer in zip(parts, answers, strict=True):
        for index, step in part.steps.items():
            visits.setdefault(step, []).append(getattr(answer.steps, step_key(index)))
    last_telling = next((answer for answer in reversed(answers) if answer.resolved != "unclear"), answers[-1])
    return Opinion(
        resolved={"yes": True, "no": False}.get(last_telling.resolved),
        summary=last_telling.summary.strip(),
        criteria=tuple(
            _decision([getattr(a.criteria, key) for a in answers], turns) for key in judged_criteria(rubric)
        ),
        metrics={
            name: _measurement([getattr(a.metrics, name) for a in answers], turns) for name in judged_metrics(rubric)
        },
        steps=tuple(_review(step, reviews, turns) for step, reviews in visits.items()),
        questions=_questions((question for answer in answers for question in answer.questions), turns),
    )


def _cited(numbers: Iterable[int], turns: range) -> tuple[int, ...]:
    return tuple(sorted({number for number in numbers if number in turns}))


def _decision(answers: list[PartialCriterionAnswer], turns: range) -> Decision:
    deciding = min(answers, key=lambda answer: VERDICT_PRECEDENCE.index(answer.verdict))
    return Decision(
        verdict="fail" if deciding.verdict == "not_shown" else deciding.verdict,
        reason=deciding.reason.strip() or NO_REASON,
        turns=_cited(deciding.turns, turns),
        fault=_general(deciding.fault) if deciding.verdict in ("fail", "not_shown") else "",
    )


def _measurement(answers: list[MetricAnswer], turns: range) -> Measurement:
    rated = [answer for answer in answers if answer.rating in RATING_SCORES]
    if not rated:
        return Measurement(reason=answers[0].reason.strip() or NO_REASON)
    worst = min(rated, key=lambda answer: RATING_SCORES[answer.rating])
    at_fault = _cited((turn for answer in rated if answer.rating != "flawless" for turn in answer.turns), turns)
    reason = worst.reason.strip() or NO_REASON
    fault = "" if worst.rating == "flawless" else _general(worst.fault)
    return Measurement(
        score=RATING_SCORES[worst.rating], value=len(at_fault), reason=reason, turns=at_fault, fault=fault
    )


def _general(sentence: str) -> str:
    """A word or two, such as "None", says nothing to group by."""
    plain = " ".join(sentence.split())[:TEXT_LENGTH]
    return plain if len(plain.encode()) >= SHORTEST_FAULT else ""


def _review(step: Step, answers: list[StepAnswer | OwnStepAnswer], turns: range) -> StepReview:
    worst = min(answers, key=lambda answer: answer.score)
    tags: dict[str, Tag] = {}
    fields: dict[str, str | bool | int | float] = {}
    for answer in answers:
        for given in answer.tags:
            name = given.tag.strip()[:NAME_LENGTH]
            if name and name.upper() != DEAD_AIR and name not in tags:
                reason, fault = given.reason.strip() or NO_REASON, _general(given.fault)
                tags[name] = Tag(tag=name, reason=reason, turns=_cited(given.turns, turns), fault=fault)
        if isinstance(answer, OwnStepAnswer):
            fields |= _fields(answer.fields)
    return StepReview(
        **vars(step),
        score=worst.score,
        overall_sentiment=worst.overall_sentiment,
        summary=worst.summary.strip(),
        tags=tuple(tags.values()),
        fields=fields,
        raw_response="\n".join(answer.model_dump_json() for answer in answers),
    )


def _fields(pairs: list[FieldAnswer]) -> dict[str, str | bool | int | float]:
    fields: dict[str, str | bool | int | float] = {}
    for pair in pairs:
        name, text = pair.name.strip()[:NAME_LENGTH], pair.value.strip()[:TEXT_LENGTH]
        if not name or name.lower() in BUILT_IN_FIELDS or text.lower() in ("", "null"):
            continue
        if text.lower() in ("true", "false"):
            fields[name] = text.lower() == "true"
        elif PLAIN_NUMBER.fullmatch(text):
            fields[name] = float(text) if "." in text else int(text)
        else:
            fields[name] = text
    return fields


def _questions(answers: Iterable[QuestionAnswer], turns: range) -> tuple[Question, ...]:
    distinct: dict[str, Question] = {}
    for answer in answers:
        if text := " ".join(answer.text.split())[:TEXT_LENGTH]:
            distinct.setdefault(
                text.casefold(), Question(text=text, turn=answer.turn if answer.turn in turns else None)
            )
    return tuple(distinct.values())
