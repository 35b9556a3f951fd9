"""The shape of an LLM's reply. One model gives both the strict JSON schema and its validator."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from cohorts.calls.transcript import storable
from cohorts.rubric import METRICS, CriterionSpec, Rubric
from cohorts.tags import DEAD_AIR, TAGS
from scoring.judge.llm.parts import Part
from scoring.judge.metrics.metric import metric_named
from scoring.judge.verdicts import JudgesVerdict, Sentiment

LLM_TAGS = tuple(tag for tag in TAGS if tag != DEAD_AIR)


class InvalidReply(ValueError):
    """A reply that is no JSON, or not valid under its request's schema. The message quotes none of it."""


@dataclass(frozen=True)
class Request:
    messages: list[dict[str, str]]
    schema: dict[str, Any]


def _whole(number: object) -> object:
    if isinstance(number, bool):
        raise ValueError("Input should be a number")
    return int(number) if isinstance(number, float) and number.is_integer() else number


Whole = Annotated[int, BeforeValidator(_whole)]


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class CriterionAnswer(Answer):
    reason: str
    turns: list[Whole]
    verdict: JudgesVerdict


class PartialCriterionAnswer(Answer):
    reason: str
    turns: list[Whole]
    verdict: Literal["pass", "fail", "not_shown", "not_applicable", "unsure"]


class MetricAnswer(Answer):
    reason: str
    turns: list[Whole]
    rating: Literal["flawless", "minor_fault", "clear_fault", "serious_fault", "unacceptable", "not_applicable"]


class TagAnswer(Answer):
    reason: str
    turns: list[Whole]
    tag: Literal[LLM_TAGS]  # type: ignore[valid-type]


class OwnTagAnswer(Answer):
    reason: str
    turns: list[Whole]
    tag: str


class FieldAnswer(Answer):
    name: str
    value: str


StepScore = Annotated[Literal[10, 9, 8, 7, 6, 5, 4, 3, 2, 1], BeforeValidator(_whole)]


class StepAnswer(Answer):
    summary: str
    tags: list[TagAnswer]
    overall_sentiment: Sentiment
    score: StepScore


class OwnStepAnswer(Answer):
    summary: str
    tags: list[OwnTagAnswer]
    fields: list[FieldAnswer]
    overall_sentiment: Sentiment
    score: StepScore


class QuestionAnswer(Answer):
    text: str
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


def reply_model(rubric: Rubric, part: Part, *, whole_call: bool) -> type[Answer]:
    return _reply_model(
        (tuple(judged_criteria(rubric)), CriterionAnswer if whole_call else PartialCriterionAnswer),
        (judged_metrics(rubric), MetricAnswer),
        (tuple(map(step_key, part.steps)), OwnStepAnswer if rubric.step_prompt.strip() else StepAnswer),
    )


Section = tuple[tuple[str, ...], type[Answer]]


@lru_cache(maxsize=256)
def _reply_model(criteria: Section, metrics: Section, steps: Section) -> type[Answer]:
    sections = {"steps": steps, "criteria": criteria, "metrics": metrics}
    fields: dict[str, Any] = {name: keyed_model(name.title(), *part) for name, part in sections.items() if part[0]}
    fields |= {"questions": list[QuestionAnswer], "summary": str, "resolved": Literal["yes", "no", "unclear"]}
    return create_model("Review", __base__=Answer, **fields)


def keyed_model(name: str, keys: tuple[str, ...], kind: type) -> type[Answer]:
    fields: dict[str, Any] = dict.fromkeys(keys, kind)
    return create_model(name, __base__=Answer, **fields)


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@lru_cache(maxsize=256)
def _schema_text(model: type[Answer]) -> str:
    return json.dumps(model.model_json_schema(schema_generator=_Untitled))


def json_schema(model: type[Answer]) -> dict[str, Any]:
    return json.loads(_schema_text(model))


Model = TypeVar("Model", bound=Answer)


def validated(model: type[Model], reply: str) -> Model:
    try:
        given = storable(json.loads(reply))
    except (ValueError, RecursionError):
        raise InvalidReply("The judge's reply is not JSON.") from None
    try:
        return model.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        path = fault["loc"][:-1] if fault["type"] == "extra_forbidden" else fault["loc"]
        place = ".".join(map(str, path)) or "the top level"
        raise InvalidReply(f"The judge's reply does not fit the schema at {place}: {fault['msg']}.") from None
