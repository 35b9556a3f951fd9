"""The shape of an LLM's reply. One model gives both the strict JSON schema and its validator."""

import json
import re
from contextlib import suppress
from functools import lru_cache, reduce
from operator import getitem
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from cohorts.calls.transcript import storable
from cohorts.rubric import METRICS, CriterionSpec, Rubric
from cohorts.tags import DEAD_AIR, TAGS
from scoring.judge.llm.parts import Part
from scoring.judge.metrics.metric import metric_named
from scoring.judge.verdicts import JudgesVerdict, Sentiment

LLM_TAGS = tuple(tag for tag in TAGS if tag != DEAD_AIR)
END_OF_THINKING = re.compile(r"</(?:think|thinking|thought|reasoning)>")
THINKING = re.compile(r"\s*<(?:think|thinking|thought|reasoning)>")


class InvalidReply(ValueError):
    """A reply that is no JSON, or not valid under its request's schema. The message quotes none of it."""


def at_most(*, characters: int | None = None, items: int | None = None) -> Any:
    """A bound for servers that enforce one, which keeps a small model from writing for ever. More is still read."""
    return Field(json_schema_extra={"maxLength": characters} if characters else {"maxItems": items})


def _whole(number: object) -> object:
    if isinstance(number, bool):
        raise ValueError("Input should be a number")
    return int(number) if isinstance(number, float) and number.is_integer() else number


Whole = Annotated[int, BeforeValidator(_whole)]
Turns = Annotated[list[Whole], at_most(items=12)]
Label = Annotated[str, at_most(characters=100)]
Fault = Annotated[str, at_most(characters=160)]
Sentence = Annotated[str, at_most(characters=300)]
Reason = Annotated[str, at_most(characters=500)]


class ReplyPart(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


def _asks_for_every_field(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])
    schema["properties"]["fault"].pop("default")


class FindingAnswer(ReplyPart):
    # A reply without its `fault` is still read: that sentence only serves to group failures.
    model_config = ConfigDict(json_schema_extra=_asks_for_every_field)


class CriterionAnswer(FindingAnswer):
    reason: Reason
    turns: Turns
    verdict: JudgesVerdict
    fault: Fault = ""


class PartialCriterionAnswer(FindingAnswer):
    reason: Reason
    turns: Turns
    verdict: Literal["pass", "fail", "not_shown", "not_applicable", "unsure"]
    fault: Fault = ""


class MetricAnswer(FindingAnswer):
    reason: Reason
    turns: Annotated[list[Whole], at_most(items=30)]
    rating: Literal["flawless", "minor_fault", "clear_fault", "serious_fault", "unacceptable", "not_applicable"]
    fault: Fault = ""


class TagAnswer(FindingAnswer):
    reason: Sentence
    turns: Turns
    tag: Literal[LLM_TAGS]  # type: ignore[valid-type]
    fault: Fault = ""


class OwnTagAnswer(FindingAnswer):
    reason: Sentence
    turns: Turns
    tag: Label
    fault: Fault = ""


class FieldAnswer(ReplyPart):
    name: Label
    value: Sentence


StepScore = Annotated[Literal[10, 9, 8, 7, 6, 5, 4, 3, 2, 1], BeforeValidator(_whole)]


class StepAnswer(ReplyPart):
    summary: Sentence
    tags: Annotated[list[TagAnswer], at_most(items=len(LLM_TAGS))]
    overall_sentiment: Sentiment
    score: StepScore


class OwnStepAnswer(ReplyPart):
    summary: Sentence
    tags: Annotated[list[OwnTagAnswer], at_most(items=12)]
    fields: Annotated[list[FieldAnswer], at_most(items=30)]
    overall_sentiment: Sentiment
    score: StepScore


class QuestionAnswer(ReplyPart):
    text: Sentence
    turn: Whole


def judged_criteria(rubric: Rubric) -> dict[str, CriterionSpec]:
    """Keyed by position, since a name is any text that a user typed."""
    judged = (criterion for criterion in rubric.criteria if criterion.rule is None)
    return {f"criterion_{number}": criterion for number, criterion in enumerate(judged, 1)}


def judged_metrics(rubric: Rubric) -> tuple[str, ...]:
    chosen = {metric.name for metric in rubric.metrics}
    return tuple(name for name in METRICS if name in chosen and metric_named(name).judged)


def needs_llm(rubric: Rubric) -> bool:
    return bool(rubric.step_review or judged_criteria(rubric) or judged_metrics(rubric))


def step_key(index: int) -> str:
    return f"step_{index + 1}"


def reply_model(rubric: Rubric, part: Part, *, whole_call: bool) -> type[ReplyPart]:
    return _reply_model(
        (tuple(judged_criteria(rubric)), CriterionAnswer if whole_call else PartialCriterionAnswer),
        (judged_metrics(rubric), MetricAnswer),
        (tuple(map(step_key, part.steps)), OwnStepAnswer if rubric.step_prompt.strip() else StepAnswer),
    )


Section = tuple[tuple[str, ...], type[ReplyPart]]


@lru_cache(maxsize=256)
def _reply_model(criteria: Section, metrics: Section, steps: Section) -> type[ReplyPart]:
    sections = {"steps": steps, "criteria": criteria, "metrics": metrics}
    fields: dict[str, Any] = {name: keyed_model(name.title(), *part) for name, part in sections.items() if part[0]}
    fields |= {
        "questions": Annotated[list[QuestionAnswer], at_most(items=15)],
        "summary": Reason,
        "resolved": Literal["yes", "no", "unclear"],
    }
    return create_model("Review", __base__=ReplyPart, **fields)


def keyed_model(name: str, keys: tuple[str, ...], kind: object) -> type[ReplyPart]:
    fields: dict[str, Any] = dict.fromkeys(keys, kind)
    return create_model(name, __base__=ReplyPart, **fields)


Model = TypeVar("Model", bound=ReplyPart)


def validated(model: type[Model], reply: str) -> Model:
    try:
        given = storable(_json_in(reply))
    except (ValueError, RecursionError):
        raise InvalidReply("The judge's reply is not JSON.") from None
    try:
        return _in_any_case(model, given)
    except ValidationError as error:
        fault = error.errors()[0]
        path = fault["loc"][:-1] if fault["type"] == "extra_forbidden" else fault["loc"]
        place = ".".join(map(str, path)) or "the top level"
        raise InvalidReply(f"The judge's reply does not fit the schema at {place}: {fault['msg']}.") from None


def _in_any_case(model: type[Model], given: Any) -> Model:
    """Some servers enforce a choice's spelling but not its case, and so write `Pass` for `pass`."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        for fault in error.errors():
            if fault["type"] == "literal_error" and isinstance(word := fault["input"], str):
                *path, name = fault["loc"]
                is_upper = repr(word.upper()) in fault["ctx"]["expected"]
                reduce(getitem, path, given)[name] = word.upper() if is_upper else word.lower()
    return model.model_validate(given)


def _json_in(reply: str) -> Any:
    """The one object after any thinking, even with a fence or words around it. A draft in the thinking is none."""
    with suppress(ValueError):
        return json.loads(reply)
    # Some chat templates open the thinking themselves, so only its end is in the reply.
    answer = END_OF_THINKING.split(reply, maxsplit=1)[-1]
    if THINKING.match(answer):
        raise ValueError("The thinking never ends.")
    return json.loads(answer[answer.find("{") : answer.rfind("}") + 1])
